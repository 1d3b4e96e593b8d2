- insert:
    - id: invariants
      name: '@deepseek-ai/dsh-invariants'
    - id: plugin-name
      name: plugin-name
