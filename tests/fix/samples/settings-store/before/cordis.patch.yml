- insert:
    - id: greeter
      name: fix-settings-store
