- insert:
    - id: fix-settings-card
      name: fix-settings-card
