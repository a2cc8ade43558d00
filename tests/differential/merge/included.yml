settings: {included: 1, last: included, list: [included], deep: {included: "{{ 1 + 1 }}"}}
