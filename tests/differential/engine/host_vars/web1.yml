{level_playbook_host: playbook_host_vars, level_play: host}
