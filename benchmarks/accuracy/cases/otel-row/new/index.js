export const inject = ['commands']

export function apply(ctx) {
  const spans = []
  ctx.on('session/event', (session, event) => {
    if (event.type === 'turn/end') spans.push({ traceId: session.id, name: 'turn' })
  })
  ctx.commands.register({
    name: 'plugin-name',
    description: 'Count the spans that wait for export.',
    handler: () => ({ kind: 'success', text: `Spans: ${spans.length}` }),
  })
}
