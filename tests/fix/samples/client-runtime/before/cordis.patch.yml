- insert:
    - id: fix-client-runtime
      name: fix-client-runtime
