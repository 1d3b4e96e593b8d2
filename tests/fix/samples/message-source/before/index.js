import { createUserMessage } from '@deepseek-ai/dsh-llm'

export const name = 'fix-message-source'
export const inject = ['commands']

export function apply(ctx) {
  let sent = 0
  ctx.on('session/event', (_session, { type, data }) => {
    if (type === 'user/message' && data.source.kind === 'plugin' && data.source.plugin === name) sent += 1
  })
  ctx.commands.register({
    name,
    description: 'Remind the model.',
    handler({ agent }) {
      const content = [{ type: 'text', text: 'Be brief.' }]
      agent.followup(createUserMessage({ content, source: { kind: 'plugin', plugin: name, form: 'instructions' } }))
      return { kind: 'success', text: sent ? 'Reminded again.' : 'Reminded.' }
    },
  })
}
