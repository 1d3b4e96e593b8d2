export const inject = ['commands']

export function apply(ctx) {
  const calls = []
  ctx.on('session/event', (_session, event) => {
    if (event.type === 'tool/code-dispatch') calls.push(event.data.name)
  })
  ctx.commands.register({
    name: 'plugin-name',
    description: 'List the tools that programs have called.',
    handler: () => ({ kind: 'success', text: calls.join(', ') || 'None yet.' }),
  })
}
