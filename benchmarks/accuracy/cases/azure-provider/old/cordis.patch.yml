- id: llm-pi-ai
  config:
    providers:
      azure-openai-responses:
        apiKeyEnv: AZURE_OPENAI_API_KEY
