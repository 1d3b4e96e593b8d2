- insert:
    - id: fix-settings-store-validated
      name: fix-settings-store-validated
