- id: subprocess
  disabled: true
- insert:
    - id: plugin-name
      name: plugin-name
