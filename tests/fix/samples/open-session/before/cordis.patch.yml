- insert:
    - id: fix-open-session
      name: fix-open-session
