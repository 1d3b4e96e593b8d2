- id: tools
  config:
    mode: both
