- insert:
    - id: fix-moved-export
      name: fix-moved-export
