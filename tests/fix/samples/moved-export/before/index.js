import { CallId, createUserMessage, deepFreeze as freeze } from '@deepseek-ai/dsh-llm'
import * as session from '@deepseek-ai/dsh-session'

export const inject = ['commands']

const defaults = freeze({ id: CallId('first'), uses: [typeof createUserMessage, typeof session.Session] })

export function apply(ctx) {
  const handler = () => ({ kind: 'success', text: `${typeof ctx.commands} ${defaults.id} ${session.isJsonValue(defaults)}` })
  ctx.commands.register({ name: 'fix-moved-export', description: 'Show the defaults.', handler })
}
