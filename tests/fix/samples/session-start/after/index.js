export const inject = ['commands']

export function apply(ctx) {
  const sources = new WeakMap()
  listenToSessionStart(ctx, ({ agent, source }) => sources.set(agent, source))
  ctx.commands.register({
    name: 'fix-session-start',
    description: 'Say how the conversation began.',
    handler: ({ agent }) => ({ kind: 'success', text: sources.get(agent) ?? 'Unknown.' }),
  })
}

// Newer hosts tell of a session's start in `agent/created`, which only there has a `source`.
function listenToSessionStart(ctx, listener) {
  const tell = async (start) => listener(start)
  const disposers = [
    ctx.on('agent/session-start', listener),
    // The host awaits this event and fails with it, which it did not do for the old one.
    ctx.on('agent/created', (start) => {
      if (start.source) tell(start).catch((error) => ctx.logger.warn(error))
    }),
  ]
  return () => disposers.forEach((dispose) => dispose())
}
