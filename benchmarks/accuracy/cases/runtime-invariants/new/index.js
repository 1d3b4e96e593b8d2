export function apply(ctx) {
  ctx.on('session/event', (_session, event) => {
    if (event.seq < 0) ctx.logger.warn('An entry has a negative number.')
  })
}
