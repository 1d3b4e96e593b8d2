export const inject = ['commands']

export function apply(ctx) {
  ctx.commands.register({
    name: 'plugin-name',
    description: "Show this conversation's workspace.",
    handler: ({ agent }) => ({ kind: 'success', text: agent.session.header.cwd }),
  })
}
