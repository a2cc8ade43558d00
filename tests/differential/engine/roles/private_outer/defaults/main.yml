private_outer_default: 1
