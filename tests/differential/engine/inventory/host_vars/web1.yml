{level_host_file: inventory_host_vars, level_playbook_host: inventory}
