- insert:
    - id: fix-rpc-handle
      name: fix-rpc-handle
