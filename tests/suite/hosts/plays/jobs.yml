- hosts: all
  gather_facts: false
  tasks:
    - {command: cat, args: {stdin: "it's $HOME"}, async: 60, poll: 0, register: reads}
    - {shell: "ls /no/such | cat; echo reached", async: 60, poll: 0, register: stage}
    - {shell: "sleep 60 & wait", async: 1, poll: 0, register: slow}
    - {shell: "sleep 1; kill -KILL $$", async: 60, poll: 0, register: killed}
    - {script: job.sh word, async: 60, poll: 0, register: script}
    - {stat: {path: /}, async: 60, poll: 0, register: other}
    - {stat: {path: "{{ reads.results_file | dirname }}"}, register: folder}
    - async_status: {jid: "{{ item.ansible_job_id }}"}
      loop: "{{ [reads, stage, slow, killed, script, other] }}"
      register: jobs
      until: jobs.finished
      retries: 100
      delay: 0.2
      ignore_errors: true
    - assert:
        that:
          - reads is started and reads is not finished and folder.stat.mode == '0700'
          - job[0].stdout == "it's $HOME" and job[0].rc == 0
          - job[1] is failed and job[1].rc == 2 and job[1].stdout == '' and 'ls /no/such' in job[1].msg
          - job[2] is failed and 'within 1 s' in job[2].msg
          - job[3].rc == -9
          - job[4].stdout_lines == ['word']
          - job[5].stat.isdir
      vars: {job: "{{ jobs.results }}"}
    - async_status: {jid: "{{ item.ansible_job_id }}", mode: cleanup}
      loop: "{{ jobs.results }}"
    - {async_status: {jid: "{{ reads.ansible_job_id }}"}, register: gone, ignore_errors: true}
    - assert: {that: gone.msg == 'could not find job'}
