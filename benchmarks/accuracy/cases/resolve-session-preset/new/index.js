function resolveSessionPreset(session) {
  const events = session.snapshotEvents?.() ?? session.events
  return events.findLast(({ type }) => type === 'agent-preset/selected')?.data.agentPreset ?? session.header.agentPreset
}

export const inject = ['commands']

export function apply(ctx) {
  ctx.commands.register({
    name: 'plugin-name',
    description: 'Name the preset of this conversation.',
    handler: ({ agent }) => ({ kind: 'success', text: resolveSessionPreset(agent.session) ?? 'None.' }),
  })
}
