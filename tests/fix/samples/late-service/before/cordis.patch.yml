- insert:
    - id: fix-late-service
      name: fix-late-service
