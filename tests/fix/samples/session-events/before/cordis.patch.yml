- insert:
    - id: fix-session-events
      name: fix-session-events
