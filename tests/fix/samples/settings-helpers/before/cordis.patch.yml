- insert:
    - id: fix-settings-helpers
      name: fix-settings-helpers
