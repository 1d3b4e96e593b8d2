import { isTokenDelta } from '@deepseek-ai/dsh-llm/message'

export const inject = ['commands']

export function apply(ctx) {
  let deltas = 0
  ctx.on('session/event', (_session, event) => {
    if (event.type === 'assistant/chunk' && isTokenDelta(event.data.chunk)) deltas += 1
  })
  ctx.commands.register({
    name: 'plugin-name',
    description: 'Count the pieces that the model has streamed.',
    handler: () => ({ kind: 'success', text: `Pieces: ${deltas}` }),
  })
}
