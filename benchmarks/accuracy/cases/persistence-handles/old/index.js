export const inject = ['commands', 'sessionPersistence']

function readLog(store, id) {
  return store.inspect(id)
}

export function apply(ctx) {
  ctx.commands.register({
    name: 'plugin-name',
    description: 'Count the stored turns of this conversation.',
    async handler({ agent }) {
      const { events } = await readLog(ctx.sessionPersistence, agent.session.id)
      return { kind: 'success', text: `Turns: ${events.filter(({ type }) => type === 'turn/start').length}` }
    },
  })
}
