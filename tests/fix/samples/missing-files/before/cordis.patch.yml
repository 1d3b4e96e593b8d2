- insert:
    - id: fix-missing-files
      name: fix-missing-files
