private_inner_default: 1
