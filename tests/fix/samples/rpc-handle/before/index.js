export const inject = ['commands', 'connection']

export function apply(ctx) {
  ctx.effect(() => ctx.connection.rpc.handle('/fix-rpc-handle', async () => ({ ok: true, value: 'pong' }), { authority: 'trusted-host' }))
  ctx.commands.register({ name: 'fix-rpc-handle', description: 'Name the channel.', handler: () => ({ kind: 'success', text: '/fix-rpc-handle' }) })
}
