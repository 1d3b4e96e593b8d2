import { createUserMessage } from '@deepseek-ai/dsh-llm'

export const name = 'fix-message-source'
export const inject = ['commands']

export function apply(ctx) {
  let sent = 0
  ctx.on('session/event', (_session, { type, data }) => {
    if (type === 'user/message' && isFromPlugin(data.source, name)) sent += 1
  })
  ctx.commands.register({
    name,
    description: 'Remind the model.',
    handler({ agent }) {
      const content = [{ type: 'text', text: 'Be brief.' }]
      agent.followup(createUserMessage({ content, source: { kind: `plugin:${name}`, form: 'instructions' } }))
      return { kind: 'success', text: sent ? 'Reminded again.' : 'Reminded.' }
    },
  })
}

// A source has either form, by the session format of the host.
function isFromPlugin(source, plugin) {
  return source?.kind === `plugin:${plugin}` || (source?.kind === 'plugin' && source.plugin === plugin)
}
