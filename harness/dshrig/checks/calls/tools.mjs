// Each tool, called by the model in a conversation that already has a turn.
import { isDeepStrictEqual } from 'node:util'
import { around } from '../../internals.mjs'
import { follow } from '../../trial/probe/listeners.mjs'
import { faultOf } from '../../trial/probe/origins.mjs'
import { driveTurn } from '../turn/drive.mjs'
import { argumentsFor } from './arguments.mjs'
import { PATIENCE_MS, SAYS_NO, answeredWith, clock, wasQuick, watchTurns } from './attempt.mjs'
import { conversation, dropConversation } from './conversations.mjs'

/** @typedef {{ tool: import('./attempt.mjs').Surface, given: object }} Call */
/** @typedef {import('./attempt.mjs').Result} Result */

const MAX_SUSPECTS = 24

/** @param {import('./attempt.mjs').Surface} tool One that needs no input mostly shows what the others have stored. */
const needsNothing = (tool) => Number(!tool.schema?.parameters?.required?.length)

/** @type {(call: Call, stuck: Call) => boolean} */
const isLike = (call, stuck) =>
  call.tool === stuck.tool && Object.entries(stuck.given).every(([key, value]) => isDeepStrictEqual(Reflect.get(call.given, key), value))

/** @type {import('./attempt.mjs').Driver} Hosts do much for each turn and each step, so a plugin gets one turn, and a tool one step. */
export async function* useTools(root, tools) {
  for (const own of Map.groupBy(tools, ({ rows }) => String(rows)).values()) {
    const ordered = own.toSorted((one, other) => needsNothing(one) - needsNothing(other))
    let left = ordered.flatMap((tool) => argumentsFor(tool.schema?.parameters).map((given) => ({ tool, given })))
    const wereStuck = new Set()
    while (left.length > 0) {
      const { results, error } = await callInTurn(root, left)
      const made = left.splice(0, results.length)
      if (error) await pinOn(root, made, results, error)
      for (const [index, result] of results.entries()) yield [made[index].tool, { ...result, given: made[index].given }]
      if (!['slow', 'untried'].includes(String(results.at(-1)?.outcome))) continue
      // Calls like it would meet the same end. One other choice gets a chance, since this one may be to wait.
      const stuck = made[made.length - 1]
      left = left.filter((call) => (wereStuck.has(stuck.tool) ? call.tool !== stuck.tool : !isLike(call, stuck)))
      wereStuck.add(stuck.tool)
    }
  }
}

/**
 * Finds the call that fails a turn, by making each alone.
 * @param {any} root
 * @param {Call[]} calls
 * @param {Result[]} results
 * @param {import('./attempt.mjs').Fault} error
 */
async function pinOn(root, calls, results, error) {
  const suspects = [...calls.keys()].filter((index) => results[index].outcome === 'worked' || results[index].code === SAYS_NO).toReversed()
  let culprit = suspects[0] ?? calls.length - 1
  for (const index of suspects.length > 1 ? suspects.slice(0, MAX_SUSPECTS) : []) {
    if (!(await callInTurn(root, [calls[index]])).error) continue
    culprit = index
    break
  }
  results[culprit] = { outcome: 'failed', error }
}

/**
 * @param {any} root
 * @param {Call[]} calls
 * @returns {Promise<{ results: Result[], error?: import('./attempt.mjs').Fault, turn: Awaited<ReturnType<typeof driveTurn>> }>}
 *   For as many as the turn got to, and at least one. The error is that of this turn, or of one that the calls started.
 */
export async function callInTurn(root, calls) {
  const agent = await conversation(root)
  /** @type {Map<string, import('./attempt.mjs').Fault>} By call. The host keeps only the message. */
  const thrown = new Map()
  /** @type {Map<string, { code?: string, was_quick: boolean }>} */
  const notes = new Map()
  let since = clock.spentMs
  const definitions = [...new Set(calls.map(({ tool }) => root.get('tools').get(tool.name, agent)))].filter(Boolean)
  const undo = [
    ...definitions.map((definition) => around(definition, 'execute', (proceed, [, call]) => follow(proceed, () => {}, (error) => thrown.set(call?.callId, faultOf(error))))),
    root.on('tools/result', (/** @type {any} */ call, /** @type {any} */ result) => {
      notes.set(call.callId, { code: result.error?.info?.code, was_quick: wasQuick(since) })
      since = clock.spentMs
    }, { global: true }),
  ]
  const toolCalls = calls.map(({ tool, given }) => ({ name: tool.name, arguments: given }))
  const finishTurns = watchTurns(root)
  const turn = await driveTurn(root, { prompt: 'Please use the tools.', toolCalls, sharesSteps: true, agent, stallMs: PATIENCE_MS })
  for (const step of undo) step()
  const laterError = await finishTurns(turn.finished)
  const error = turn.outcome === 'failed' ? turn.error : turn.finished ? laterError : undefined
  if (!turn.finished || error) dropConversation()
  /** @type {Result[]} */
  const results = turn.toolResults.slice(0, calls.length).map(({ id, isError, refused, text, value, error: cause }) =>
    ({ ...notes.get(id), text, ...(isError ? { outcome: refused ? 'declined' : 'failed' } : answeredWith(value)), error: thrown.get(id) ?? cause }))
  if (results.length > 0 && (error || results.length === calls.length)) return { results, error, turn }
  // It has concluded the turn or asked the user a question, or a neighbour has ended the turn.
  const isCutShort = results.length > 0 && (turn.finished || (turn.outcome === 'declined' && turn.toolResults.at(-1)?.isError === false))
  if (!isCutShort) return { results: [...results, { outcome: turn.outcome === 'stalled' ? 'slow' : 'untried' }], turn }
  return { results: results.map((result, index) => ({ ...result, ends_turn: calls[index].tool === calls[results.length - 1].tool })), turn }
}
