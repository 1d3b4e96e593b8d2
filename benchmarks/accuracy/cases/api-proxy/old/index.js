export const inject = ['commands', 'apiProxy']

async function listSessions(ctx) {
  const { result } = await ctx.apiProxy.sessions.list({ rpcId: crypto.randomUUID(), payload: {} })
  return result.value
}

export function apply(ctx) {
  ctx.commands.register({
    name: 'plugin-name',
    description: 'Count the conversations.',
    async handler() {
      const { items } = await listSessions(ctx)
      return { kind: 'success', text: `Conversations: ${items.length}` }
    },
  })
}
