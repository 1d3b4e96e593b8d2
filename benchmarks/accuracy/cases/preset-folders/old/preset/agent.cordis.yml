- id: persona
  name: '@deepseek-ai/dsh-persona'
  config:
    prefix: You are a patient tutor.
