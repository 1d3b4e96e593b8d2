- insert:
    - id: fix-settings-store
      name: fix-settings-store
