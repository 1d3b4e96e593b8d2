export const inject = ['connection']

export function apply(ctx) {
  const connection = ctx.get('connection')
  ctx.effect(() => connection.rpc.handle('/fix-rpc-handle', async () => ({ ok: true, value: 'pong' }), { authority: 'trusted-host' }))
}
