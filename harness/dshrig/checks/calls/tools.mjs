// Each tool, called by the model in a conversation that already has a turn.
import { around } from '../../internals.mjs'
import { follow } from '../../trial/probe/listeners.mjs'
import { faultOf } from '../../trial/probe/origins.mjs'
import { driveTurn } from '../turn/drive.mjs'
import { argumentsFor } from './arguments.mjs'
import { PATIENCE_MS, clock, wasQuick } from './attempt.mjs'
import { conversation, dropConversation } from './conversations.mjs'

/** @type {import('./attempt.mjs').Driver} */
export async function* useTools(root, tools) {
  for (const tool of tools) {
    const all = argumentsFor(tool.schema?.parameters)
    for (let done = 0; done < all.length; ) {
      const results = await callInTurn(root, tool.name, all.slice(done))
      for (const result of results) yield [tool, { ...result, given: all[done++] }]
      // The other calls would most likely wait for the same thing.
      if (results.at(-1)?.outcome === 'slow') break
    }
  }
}

/**
 * @param {any} root
 * @param {string} name
 * @param {object[]} all
 * @returns {Promise<import('./attempt.mjs').Result[]>} For as many as the turn got to, and at least one.
 */
async function callInTurn(root, name, all) {
  const agent = await conversation(root)
  /** @type {{ thrown?: import('./attempt.mjs').Fault, code?: string, was_quick: boolean }[]} */
  const notes = []
  /** @type {import('./attempt.mjs').Fault | undefined} The host keeps only its message. */
  let thrown
  let since = clock.spentMs
  const definition = root.get('tools').get(name)
  const undo = [
    definition ? around(definition, 'execute', (proceed) => follow(proceed, () => {}, (error) => (thrown = faultOf(error)))) : () => {},
    root.on('tools/result', (/** @type {any} */ call, /** @type {any} */ result) => {
      if (call.name !== name || call.agent?.session !== agent.session) return
      notes.push({ thrown, code: result.error?.info?.code, was_quick: wasQuick(since) })
      ;[thrown, since] = [undefined, clock.spentMs]
    }, { global: true }),
  ]
  const toolCalls = all.map((given) => ({ name, arguments: given }))
  const turn = await driveTurn(root, { prompt: `Please use ${name}.`, toolCalls, agent, stallMs: PATIENCE_MS })
  for (const step of undo) step()
  if (!turn.finished) dropConversation()
  /** @type {import('./attempt.mjs').Result[]} */
  const results = turn.toolResults.slice(0, all.length).map(({ isError, refused, text, error }, index) => {
    const { thrown: own, ...note } = notes[index] ?? {}
    return { ...note, text, outcome: !isError ? 'worked' : refused ? 'declined' : 'failed', error: own ?? error }
  })
  if (turn.outcome === 'failed' && results.length > 0) return results.with(results.length - 1, { outcome: 'failed', error: turn.error })
  if (results.length === all.length) return results
  // It has asked the user a question, or a neighbour has ended the turn.
  const isCutShort = results.length > 0 && turn.outcome === 'declined' && turn.toolResults.at(-1)?.isError === false
  return isCutShort ? results : [...results, { outcome: turn.outcome === 'stalled' ? 'slow' : 'untried' }]
}
