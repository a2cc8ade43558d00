{level_base_var: base}
