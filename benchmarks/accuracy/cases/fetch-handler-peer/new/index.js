export const inject = ['commands', 'connection']

export function apply(ctx) {
  const api = ctx.connection.createSharedFetchHandler('/api')
  ctx.commands.register({
    name: 'plugin-name',
    description: 'Say how large an export of this conversation is.',
    async handler({ agent }) {
      const request = new Request(`http://localhost/api/session.export?sessionId=${agent.session.id}`)
      const response = await api.fetch(request, ctx.connection.browserPeer)
      if (!response.ok) return { kind: 'error', text: await response.text() }
      return { kind: 'success', text: `${(await response.arrayBuffer()).byteLength} bytes` }
    },
  })
}
