export const inject = ['settings']

export function apply(ctx) {
  ctx.inject(['webServer'], (ctx) => {
    const webServer = ctx.get('webServer')
    ctx.effect(() => webServer.register({ kind: 'exact', path: '/fix-late-service', handler: (_request, response) => response.end('Hello.') }))
  })
}
