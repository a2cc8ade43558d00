- hosts: web1
  gather_facts: false
  vars: {level_play: play, level_vars_file: play, level_extra: play, lazy_late: "{{ level_set_fact | default('unset') }}"}
  vars_files: [[vars/absent.yml, vars/play.yml]]
  tasks:
    - import_tasks: tasks/levels.yml
    - include_vars: included.yml
    - set_fact: {level_set_fact: set_fact, level_param: set_fact, level_extra: set_fact}
    - include_role: {name: app, tasks_from: levels}
      vars: {level_param: include_param}
    - import_tasks: tasks/levels.yml
    - include_role: {name: other, public: true}
    - include_tasks: tasks/levels.yml
      vars: {level_set_fact: include_param}
    - include_vars: {dir: vars/many, name: level_many}
    - import_tasks: tasks/levels.yml

- hosts: web1
  gather_facts: false
  roles: [{role: app, level_param: role_param}]
  tasks:
    - import_tasks: tasks/levels.yml
    - import_tasks: tasks/write.yml
