export const inject = ['commands']

export function apply(ctx) {
  const calendar = { events: ['lunch'] }
  ctx.commands.register({
    name: 'fix-session-events',
    description: 'Count the turns.',
    handler({ agent }) {
      const turns = loggedEvents(agent.session).filter((event) => event.type === 'turn/start')
      const last = loggedEvents(agent?.session)?.at(-1)
      return { kind: 'success', text: `${turns.length} turns, ${typeof last}, then ${calendar.events[0]}.` }
    },
  })
}

// Newer hosts have `snapshotEvents()` in place of `events`.
function loggedEvents(session) {
  return session?.snapshotEvents?.() ?? session?.events
}
