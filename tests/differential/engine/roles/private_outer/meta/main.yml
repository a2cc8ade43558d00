dependencies: [private_inner]
