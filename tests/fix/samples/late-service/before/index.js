export const inject = ['settings']

export function apply(ctx) {
  const webServer = ctx.get('webServer')
  if (webServer !== undefined) {
    ctx.effect(() => webServer.register({ kind: 'exact', path: '/fix-late-service', handler: (_request, response) => response.end('Hello.') }))
  }
}
