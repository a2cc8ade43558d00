all:
  children:
    east:
      hosts: {web2: {zone: east}, db-a: }
      vars: {ansible_group_priority: 10, by_priority: east}
    west:
      hosts: {web2: }
      vars: {by_priority: west}
