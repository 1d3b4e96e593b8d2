- insert:
    - id: fix-message-source-any-plugin
      name: fix-message-source-any-plugin
