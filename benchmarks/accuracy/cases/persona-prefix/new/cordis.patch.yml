- id: system-prompt
  config:
    personaPrefix: You are a patient tutor. Explain each step.
