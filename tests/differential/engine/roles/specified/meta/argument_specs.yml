argument_specs:
  main:
    options:
      size: {choices: "{{ sizes }}"}
      login:
        type: dict
        options:
          user: {aliases: [name]}
          password: {}
          token: {}
          method: {}
          cert: {}
          key: {}
          realm: {}
        mutually_exclusive: [[password, token]]
        required_one_of: [[user, token]]
        required_together: [[cert, key]]
        required_by: {realm: user}
        required_if: [[method, basic, [user, password]], [method, any, [password, token], true]]
