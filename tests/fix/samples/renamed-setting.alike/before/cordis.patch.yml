- insert:
    - id: fix-renamed-setting-alike
      name: fix-renamed-setting-alike
- id: spill-policy
  config:
    maxInlineBytes: 20000
