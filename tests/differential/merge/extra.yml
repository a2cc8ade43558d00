settings: {deep: {extra: 1}}
