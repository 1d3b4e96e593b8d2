export const inject = ['tools']

export function apply(ctx) {
  ctx.commands.register({ name: 'fix-missing-inject', description: 'Greet.', handler: () => ({ kind: 'success', text: 'Hello.' }) })
}
