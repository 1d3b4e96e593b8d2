export const inject = ['commands']

async function listSessions(ctx) {
  const controller = ctx.get('sessionController')
  if (controller) return controller.list({})
  const { result } = await ctx.get('apiProxy').sessions.list({ rpcId: crypto.randomUUID(), payload: {} })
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
