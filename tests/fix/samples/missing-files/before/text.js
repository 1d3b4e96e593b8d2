export const text = 'Hello.'
