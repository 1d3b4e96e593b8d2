export const inject = ['commands', 'connection']

export function apply(ctx) {
  ctx.effect(() => handleRpcChannel(ctx, '/fix-rpc-handle', async () => ({ ok: true, value: 'pong' }), { authority: 'trusted-host' }))
  ctx.commands.register({ name: 'fix-rpc-handle', description: 'Name the channel.', handler: () => ({ kind: 'success', text: '/fix-rpc-handle' }) })
}

// Newer hosts fail in `rpc.handle` unless the context itself carries `webServer`.
function handleRpcChannel(ctx, channel, handler, options) {
  const fiber = ctx.inject(['connection', 'webServer'], (web) => {
    web.extend({ webServer: web.webServer }).connection.rpc.handle(channel, handler, options)
  })
  return () => fiber.dispose()
}
