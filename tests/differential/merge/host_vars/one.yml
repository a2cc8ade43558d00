settings: {host: 1, last: host, list: [host], deep: {host: "{{ 1 + 1 }}"}}
cut: text
