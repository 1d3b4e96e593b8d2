- insert:
    - id: fix-moved-service
      name: fix-moved-service
