- insert:
    - id: fix-renamed-setting
      name: fix-renamed-setting
- id: session-query-sqlite
  config:
    path: ':memory:'
    persistedInspectConcurrency: 2
