- insert:
    - id: fix-message-source
      name: fix-message-source
