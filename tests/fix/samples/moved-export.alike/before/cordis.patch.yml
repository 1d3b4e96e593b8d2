- insert:
    - id: fix-moved-export-alike
      name: fix-moved-export-alike
