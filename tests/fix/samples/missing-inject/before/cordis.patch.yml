- insert:
    - id: fix-missing-inject
      name: fix-missing-inject
