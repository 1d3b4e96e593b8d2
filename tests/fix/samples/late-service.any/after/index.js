export function apply(ctx) {
  ctx.provide('fixClock', { now: () => 'noon' })
  ctx.inject(['commands'], (ctx) => {
    const commands = ctx.get('commands')
    ctx.effect(() => commands.register({ name: 'fix-clock', description: 'Tells the time.', handler: () => ({ kind: 'success', text: 'Noon.' }) }))
  })
}
