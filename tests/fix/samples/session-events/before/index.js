export const inject = ['commands']

export function apply(ctx) {
  const calendar = { events: ['lunch'] }
  ctx.commands.register({
    name: 'fix-session-events',
    description: 'Count the turns.',
    handler({ agent }) {
      const turns = agent.session.events.filter((event) => event.type === 'turn/start')
      const last = agent?.session.events.at(-1)
      return { kind: 'success', text: `${turns.length} turns, ${typeof last}, then ${calendar.events[0]}.` }
    },
  })
}
