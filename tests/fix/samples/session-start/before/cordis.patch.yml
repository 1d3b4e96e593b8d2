- insert:
    - id: fix-session-start
      name: fix-session-start
