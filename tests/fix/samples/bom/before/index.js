export const inject = ['commands']

export function apply(ctx) {
  ctx.commands.register({ name: 'fix-bom', description: 'Greet.', handler: () => ({ kind: 'success', text: 'Hello.' }) })
}
