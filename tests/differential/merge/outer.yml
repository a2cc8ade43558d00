- include_tasks: inner.yml
  loop: [{inner: 1}]
