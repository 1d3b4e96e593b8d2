export const inject = ['commands']

export function apply(ctx) {
  const sources = new WeakMap()
  ctx.on('agent/session-start', ({ agent, source }) => sources.set(agent, source))
  ctx.commands.register({
    name: 'fix-session-start',
    description: 'Say how the conversation began.',
    handler: ({ agent }) => ({ kind: 'success', text: sources.get(agent) ?? 'Unknown.' }),
  })
}
