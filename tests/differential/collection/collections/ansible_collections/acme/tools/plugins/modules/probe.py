from ansible.module_utils.basic import AnsibleModule

module = AnsibleModule({"region": {}, "size": {}})
module.exit_json(given=module.params)
