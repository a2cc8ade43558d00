settings: {default: 1, last: default, list: [default], deep: {default: "{{ 1 + 1 }}"}}
