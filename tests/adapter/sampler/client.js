import '@deepseek-ai/dsh-tool-web'
