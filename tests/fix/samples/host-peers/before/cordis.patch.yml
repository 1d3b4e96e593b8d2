- insert:
    - id: fix-host-peers
      name: fix-host-peers
