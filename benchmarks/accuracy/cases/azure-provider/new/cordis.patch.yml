- id: llm-pi-ai
  config:
    providers:
      azure:
        apiKeyEnv: AZURE_OPENAI_API_KEY
