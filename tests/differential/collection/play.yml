# Defaults through an extended group and a redirect, and a role that is called by its short name.
- hosts: localhost
  gather_facts: false
  collections: [acme.tools]
  module_defaults:
    group/acme.tools.all: {region: north}
    acme.tools.old_probe: {size: small}
  roles: [web]
