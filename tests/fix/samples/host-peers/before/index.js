export const inject = ['commands']

export function apply(ctx) {
  ctx.commands.register({ name: 'fix-host-peers', description: 'Greet.', handler: () => ({ kind: 'success', text: 'Hello.' }) })
}
