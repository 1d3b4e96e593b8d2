- insert:
    - id: plugin-name-schedule
      name: '@deepseek-ai/dsh-schedule'
    - id: plugin-name
      name: plugin-name
