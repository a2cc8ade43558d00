# `abort_when` ends a wait that cannot succeed, and a block can be retried whole. Try `-e phase=CrashLoopBackOff`.
- hosts: localhost
  gather_facts: false
  tasks:
    - name: Wait for the pod
      command: echo {{ phase | default('Running') }}
      register: pod
      changed_when: false
      until: pod.stdout == 'Running'
      abort_when: "'BackOff' in pod.stdout"
      retries: 60
      delay: 5

    - name: Fetch a token and use it, starting over if that fails
      retries: 3
      delay: 0
      block:
        - set_fact: {tries: "{{ tries | default(0) + 1 }}"}
        - assert: {that: tries >= 2, fail_msg: the token has expired}
