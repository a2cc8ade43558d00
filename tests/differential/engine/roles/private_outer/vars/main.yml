private_outer_var: 1
