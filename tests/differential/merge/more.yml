settings: {more: 1, last: more, list: [more], deep: {more: "{{ 1 + 1 }}"}}
