private_other_default: 1
