- insert:
    - id: plugin-name
      name: '@deepseek-ai/dsh-skill-badge'
