{level_vars_file: vars_file, level_role_vars: vars_file}
