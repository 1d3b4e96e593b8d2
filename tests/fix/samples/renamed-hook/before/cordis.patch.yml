- insert:
    - id: fix-renamed-hook
      name: fix-renamed-hook
