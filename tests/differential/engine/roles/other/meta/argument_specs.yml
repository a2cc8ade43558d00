argument_specs:
  main:
    options:
      size: {type: int, choices: [1, 3]}
