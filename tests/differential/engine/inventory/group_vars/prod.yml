{level_group_file: inventory_group_vars, level_playbook_group: inventory}
