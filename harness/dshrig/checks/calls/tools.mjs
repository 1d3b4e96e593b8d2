// Each tool, called by the model in a conversation that already has a turn.
import { around } from '../../internals.mjs'
import { follow } from '../../trial/probe/listeners.mjs'
import { faultOf } from '../../trial/probe/origins.mjs'
import { driveTurn } from '../turn/drive.mjs'
import { argumentsFor } from './arguments.mjs'
import { PATIENCE_MS, clock, wasQuick } from './attempt.mjs'
import { conversation, dropConversation } from './conversations.mjs'

/** @typedef {{ tool: import('./attempt.mjs').Surface, given: object }} Call */

/** @type {import('./attempt.mjs').Driver} Hosts do much for each turn and each step, so a plugin gets one turn, and a tool one step. */
export async function* useTools(root, tools) {
  for (const own of Map.groupBy(tools, ({ rows }) => String(rows)).values()) {
    let left = own.flatMap((tool) => argumentsFor(tool.schema?.parameters).map((given) => ({ tool, given })))
    while (left.length > 0) {
      const results = await callInTurn(root, left)
      for (const [index, result] of results.entries()) yield [left[index].tool, { ...result, given: left[index].given }]
      // Its other calls would most likely meet the same end.
      const hopeless = ['slow', 'untried'].includes(String(results.at(-1)?.outcome)) && left[results.length - 1].tool
      left = left.slice(results.length).filter(({ tool }) => tool !== hopeless)
    }
  }
}

/**
 * @param {any} root
 * @param {Call[]} calls
 * @returns {Promise<import('./attempt.mjs').Result[]>} For as many as the turn got to, and at least one.
 */
async function callInTurn(root, calls) {
  const agent = await conversation(root)
  /** @type {Map<string, import('./attempt.mjs').Fault>} By call. The host keeps only the message. */
  const thrown = new Map()
  /** @type {Map<string, { code?: string, was_quick: boolean }>} */
  const notes = new Map()
  let since = clock.spentMs
  const definitions = [...new Set(calls.map(({ tool }) => root.get('tools').get(tool.name)))].filter(Boolean)
  const undo = [
    ...definitions.map((definition) => around(definition, 'execute', (proceed, [, call]) => follow(proceed, () => {}, (error) => thrown.set(call?.callId, faultOf(error))))),
    root.on('tools/result', (/** @type {any} */ call, /** @type {any} */ result) => {
      notes.set(call.callId, { code: result.error?.info?.code, was_quick: wasQuick(since) })
      since = clock.spentMs
    }, { global: true }),
  ]
  const toolCalls = calls.map(({ tool, given }) => ({ name: tool.name, arguments: given }))
  const turn = await driveTurn(root, { prompt: 'Please use the tools.', toolCalls, sharesSteps: true, agent, stallMs: PATIENCE_MS })
  for (const step of undo) step()
  if (!turn.finished) dropConversation()
  /** @type {import('./attempt.mjs').Result[]} */
  const results = turn.toolResults.slice(0, calls.length).map(({ id, isError, refused, text, error }) =>
    ({ ...notes.get(id), text, outcome: !isError ? 'worked' : refused ? 'declined' : 'failed', error: thrown.get(id) ?? error }))
  if (turn.outcome === 'failed' && results.length > 0) return results.with(results.length - 1, { outcome: 'failed', error: turn.error })
  if (results.length === calls.length) return results
  // It has asked the user a question, or a neighbour has ended the turn.
  const isCutShort = results.length > 0 && turn.outcome === 'declined' && turn.toolResults.at(-1)?.isError === false
  return isCutShort ? results : [...results, { outcome: turn.outcome === 'stalled' ? 'slow' : 'untried' }]
}
