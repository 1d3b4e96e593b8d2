// The stage: one turn, with one call to a tool that does nothing.
import { describeRequests } from './additions.mjs'
import { describeConversation, describeWritings } from './conversation.mjs'
import { driveTurn } from './drive.mjs'
import { partsOf } from './parts.mjs'

export { watchListeners as prepare } from './listeners.mjs'
export { serveModel as preload } from './model.mjs'

const PROMPT = 'Please echo a greeting, and then say that you are done.'
const ECHO = {
  name: 'dshrig_echo',
  description: 'Return the given text.',
  parameters: { type: 'object', properties: { text: { type: 'string' } }, required: ['text'] },
  output: { schema: { type: 'string' }, render: (/** @type {unknown} */ _args, /** @type {string} */ text) => [{ type: 'text', text }] },
  execute: async (/** @type {{ text: string }} */ { text }) => text,
}

/** @param {any} root */
export async function run(root) {
  /** @type {import('./parts.mjs').Part[]} */
  const assembled = []
  const stop = root.on('system-prompt/assemble', async (/** @type {any[]} */ ...args) => {
    const assembly = await args.at(-1)()
    assembled.push(...partsOf(assembly))
    return assembly
  }, { global: true, prepend: true })
  const turn = await driveTurn(root, { prompt: PROMPT, tools: [ECHO], toolCalls: [{ name: ECHO.name, arguments: { text: 'hello' } }] })
  stop()
  const { outcome, error, toolResults: [result], record: { thrown, refusals } } = turn
  const { sent, offered, additions } = describeRequests(turn, assembled)
  // A profile may hide tools from the model, and a call to a hidden one rightly fails.
  const toolError = offered.has(ECHO.name) ? result?.error : undefined
  const fault = outcome === 'failed' || outcome === 'stalled' ? error : toolError
  return {
    outcome,
    error,
    tool_error: toolError,
    tool_ran: result?.isError === false,
    refusals,
    thrown,
    writings: describeWritings(turn),
    additions,
    sent,
    conversation: turn.finished ? describeConversation(root, turn) : undefined,
    failure: fault && `${fault === error ? 'the turn does not finish' : 'its tool call fails'}: ${fault.message}`,
  }
}
