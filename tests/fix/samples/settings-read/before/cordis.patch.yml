- insert:
    - id: fix-settings-read
      name: fix-settings-read
