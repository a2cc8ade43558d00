- vars: {level_block: block, level_task: block}
  block:
    - import_tasks: ../../../tasks/levels.yml
      vars: {level_task: task, level_include_vars: task}
