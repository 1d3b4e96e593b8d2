- insert:
    - id: plugin-name
      name: '@deepseek-ai/dsh-tool-subagent'
      config:
        provider: spawn
        toolName: plugin_name
        agentPreset: plugin-name
    - id: plugin-name-preset
      name: '@deepseek-ai/dsh-agent-preset'
      config:
        id: plugin-name
        plugins:
          - id: persona
            name: '@deepseek-ai/dsh-persona'
            config:
              prefix: You review code, and change nothing.
