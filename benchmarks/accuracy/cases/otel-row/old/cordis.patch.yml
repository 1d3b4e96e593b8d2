- insert:
    - id: otel
      name: plugin-name
