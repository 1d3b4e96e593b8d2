- insert:
    - id: fix-late-service-any
      name: fix-late-service-any
