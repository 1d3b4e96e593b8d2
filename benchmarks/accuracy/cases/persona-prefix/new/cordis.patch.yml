- id: system-prompt
  config:
    persona: You are a patient tutor. Explain each step.
    personaPrefix: You are a patient tutor. Explain each step.
