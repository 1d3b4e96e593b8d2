- id: skill-badge
  disabled: false
