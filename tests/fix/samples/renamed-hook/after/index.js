export const inject = ['commands']

export function apply(ctx) {
  const changed = []
  for (const eventName of ['credentials/updated', 'credentials/reference-updated']) ctx.on(eventName, (ref) => changed.push(ref))
  const handler = () => ({ kind: 'success', text: `Changed: ${changed.length}` })
  ctx.commands.register({ name: 'fix-renamed-hook', description: 'Count changed keys.', handler })
}
