- insert:
    - id: fix-bom
      name: fix-bom
