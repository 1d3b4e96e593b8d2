- insert:
    - id: plugin-name
      name: '@deepseek-ai/dsh-tool-subagent'
      config:
        provider: spawn
        toolName: plugin_name
        persona: You review code, and change nothing.
