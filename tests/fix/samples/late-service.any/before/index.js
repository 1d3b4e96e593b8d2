export function apply(ctx) {
  ctx.provide('fixClock', { now: () => 'noon' })
  const commands = ctx.get('commands')
  if (commands) {
    ctx.effect(() => commands.register({ name: 'fix-clock', description: 'Tells the time.', handler: () => ({ kind: 'success', text: 'Noon.' }) }))
  }
}
