settings: {group_b: 1, last: group_b, list: [group_b], deep: {group_b: "{{ 1 + 1 }}"}}
