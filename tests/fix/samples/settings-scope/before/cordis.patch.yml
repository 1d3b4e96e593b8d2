- insert:
    - id: fix-settings-scope
      name: fix-settings-scope
