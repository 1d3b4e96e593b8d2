export const inject = ['commands']

export function apply(ctx) {
  ctx.commands.register({
    name: 'plugin-name',
    description: 'Count the turns of this conversation.',
    handler({ agent: { session } }) {
      const turns = session.events.filter(({ type }) => type === 'turn/start')
      return { kind: 'success', text: `Turns: ${turns.length}` }
    },
  })
}
