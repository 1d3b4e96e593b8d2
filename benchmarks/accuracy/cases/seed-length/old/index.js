export const inject = ['commands']

export function apply(ctx) {
  ctx.commands.register({
    name: 'plugin-name',
    description: 'Say how much of this conversation came from its parent.',
    handler({ agent: { session } }) {
      const inherited = session.header.seedLength ?? 0
      return { kind: 'success', text: inherited ? `${inherited} entries are inherited.` : 'Nothing is inherited.' }
    },
  })
}
