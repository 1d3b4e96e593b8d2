import { text } from './text.js'

export const inject = ['commands']

export function apply(ctx) {
  ctx.commands.register({ name: 'fix-missing-files', description: 'Greet.', handler: () => ({ kind: 'success', text: text }) })
}
