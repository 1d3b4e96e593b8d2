- insert:
    - id: fix-current-session
      name: fix-current-session
