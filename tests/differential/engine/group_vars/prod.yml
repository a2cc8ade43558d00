{level_playbook_group: playbook_group_vars, level_host_file: group}
