{level_include_vars: include_vars, level_set_fact: include_vars, lazy_included: "{{ level_play }}"}
