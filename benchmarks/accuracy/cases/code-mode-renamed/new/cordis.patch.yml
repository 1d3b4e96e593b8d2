- id: tools
  config:
    mode: ptc
