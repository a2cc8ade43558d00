{level_role_vars: role_vars, level_block: role_vars}
