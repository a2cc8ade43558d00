settings: {role: 1, last: role, list: [role], deep: {role: "{{ 1 + 1 }}"}}
