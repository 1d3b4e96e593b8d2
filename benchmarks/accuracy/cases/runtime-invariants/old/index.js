export const inject = ['invariants']

export function apply(ctx) {
  ctx.invariants.register('plugin-name', (scope, fail) => {
    scope.on('session/event', (_session, event) => {
      if (event.seq < 0) fail('An entry has a negative number.')
    })
  })
}
