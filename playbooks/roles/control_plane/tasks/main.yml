- name: Start the control plane
  include_tasks: start.yml
  when: state == 'started'

- name: Stop the control plane
  include_tasks: stop.yml
  when: state != 'started'
