settings: {group_a: 1, last: group_a, list: [group_a], deep: {group_a: "{{ 1 + 1 }}"}}
cut: {group: 1}
