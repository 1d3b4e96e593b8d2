import { ToolCallId as CallId, createUserMessage } from '@deepseek-ai/dsh-llm'
import { deepFreeze as freeze } from '@deepseek-ai/dsh-util-values'
import * as session from '@deepseek-ai/dsh-session'
import { isJsonValue as hostIsJsonValue } from '@deepseek-ai/dsh-util-values'

export const inject = ['commands']

const defaults = freeze({ id: CallId('first'), uses: [typeof createUserMessage, typeof session.Session] })

export function apply(ctx) {
  const handler = () => ({ kind: 'success', text: `${typeof ctx.commands} ${defaults.id} ${hostIsJsonValue(defaults)}` })
  ctx.commands.register({ name: 'fix-moved-export', description: 'Show the defaults.', handler })
}
