export const inject = ['commands', 'sessions', 'sessionPersistence']

async function readLog(store, id) {
  if (!store.open) return store.inspect(id)
  const handle = await store.open(id, 'read')
  try {
    return await handle.read()
  } finally {
    await handle.close()
  }
}

export function apply(ctx) {
  ctx.commands.register({
    name: 'plugin-name',
    description: 'Count the stored turns of this conversation.',
    async handler({ agent }) {
      await ctx.sessions.flush(agent.session)
      const { events } = await readLog(ctx.sessionPersistence, agent.session.id)
      return { kind: 'success', text: `Turns: ${events.filter(({ type }) => type === 'turn/start').length}` }
    },
  })
}
