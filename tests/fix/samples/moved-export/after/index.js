import { createUserMessage } from '@deepseek-ai/dsh-llm'
import * as dshLlm from '@deepseek-ai/dsh-llm'
import * as session from '@deepseek-ai/dsh-session'

const CallId = dshLlm.CallId ?? dshLlm.ToolCallId
const freeze = dshLlm.deepFreeze ?? (await import('@deepseek-ai/dsh-util-values')).deepFreeze
const hostIsJsonValue = session.isJsonValue ?? (await import('@deepseek-ai/dsh-util-values')).isJsonValue

export const inject = ['commands']

const defaults = freeze({ id: CallId('first'), uses: [typeof createUserMessage, typeof session.Session] })

export function apply(ctx) {
  const handler = () => ({ kind: 'success', text: `${typeof ctx.commands} ${defaults.id} ${hostIsJsonValue(defaults)}` })
  ctx.commands.register({ name: 'fix-moved-export', description: 'Show the defaults.', handler })
}
