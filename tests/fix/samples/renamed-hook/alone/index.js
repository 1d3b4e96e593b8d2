export const inject = ['commands']

export function apply(ctx) {
  const changed = []
  ctx.on('credentials/reference-updated', (ref) => changed.push(ref))
  const handler = () => ({ kind: 'success', text: `Changed: ${changed.length}` })
  ctx.commands.register({ name: 'fix-renamed-hook', description: 'Count changed keys.', handler })
}
