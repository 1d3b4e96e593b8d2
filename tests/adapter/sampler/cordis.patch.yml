- insert:
    - id: main
      name: sampler
      inject: [counter]
      config:
        word: on
        sum: !!js 1 + 2
    - id: parts
      group: true
      config:
        - id: counter
          name: sampler/counter
        - id: absent
          name: no-such-package
          disabled: true
- id: theme
  config: {}
