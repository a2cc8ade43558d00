dependencies: [base, {role: base, flavour: spicy}]
