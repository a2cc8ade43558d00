requires_ansible: ">=2.19"
action_groups:
  all: [{metadata: {extend_group: [probes]}}]
  probes: [probe]
plugin_routing:
  modules:
    old_probe: {redirect: acme.tools.probe}
