- insert:
    - id: fix-hosts-library
      name: fix-hosts-library
