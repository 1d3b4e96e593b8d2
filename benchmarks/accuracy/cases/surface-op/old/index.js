import { createUserMessage } from '@deepseek-ai/dsh-llm'

export const inject = ['commands']

export function apply(ctx) {
  ctx.commands.register({
    name: 'plugin-name',
    description: 'Withdraw your last prompt from what the model sees.',
    handler({ agent: { session } }) {
      const seq = session.surface.nodes.findLast((node) => {
        const { type, data } = session.eventAt(node)
        return type === 'user/message' && data.source.kind === 'user'
      })
      if (seq === undefined) return { kind: 'error', text: 'There is no prompt to withdraw.' }
      const content = [{ type: 'text', text: 'The user withdrew this prompt.' }]
      const message = createUserMessage({ content, source: { kind: 'plugin', plugin: 'plugin-name' } })
      const surfaceOp = { op: 'replace', start: seq, end: seq }
      session.append('user/message', message, { surfaceOp, sourceEventSeqs: [seq] })
      return { kind: 'success', text: 'The prompt is withdrawn.' }
    },
  })
}
