- id: tools
  config:
    mode: code
