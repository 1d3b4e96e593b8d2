// The stage: one turn, with one call to a tool that does nothing.
import { existsSync } from 'node:fs'
import { aroundIfThere, fileOfSession, onDispatch } from '../../internals.mjs'
import { actingFrames } from '../../trial/probe/listeners.mjs'
import { describeRequests } from './additions.mjs'
import { describeConversation, describeWritings } from './conversation.mjs'
import { ECHO_TURN, driveTurn } from './drive.mjs'
import { listeners } from './listeners.mjs'
import { partsOf } from './parts.mjs'

export { watchListeners as prepare } from './listeners.mjs'
export { serveModel as preload } from './model.mjs'

const [ECHO] = ECHO_TURN.tools

/**
 * @param {any} root
 * @param {import('./parts.mjs').Part[]} assembled Receives the parts of each prompt.
 */
function watchAssemblies(root, assembled) {
  const keep = (/** @type {unknown} */ assembly) => (assembled.push(...partsOf(assembly)), assembly)
  const stop = root.on('system-prompt/assemble', async (/** @type {any[]} */ ...args) => keep(await args.at(-1)()), { global: true, prepend: true })
  // From 0.2.1 the host asks each context for its text again, and sends that one.
  const undo = aroundIfThere(root.get('systemPrompt'), 'refreshContext', (proceed) => keep(proceed()))
  return () => {
    stop()
    undo()
  }
}

/**
 * Plugins may bring any of these about. On an empty host, each means that the turn would show nothing.
 * @param {any} root
 * @param {Awaited<ReturnType<typeof driveTurn>>} turn
 * @param {import('./parts.mjs').Part[]} assembled
 */
function missedIn(root, { finished, agent, toolResults }, assembled) {
  if (!finished) return 'a way to take a turn'
  if (toolResults.length === 0) return "a turn's tool calls"
  if (assembled.length === 0) return 'the parts of the prompt'
  return existsSync(fileOfSession(root, agent.session) ?? '') ? undefined : 'where a conversation is stored'
}

/** @param {any} root */
export async function run(root) {
  /** @type {import('./parts.mjs').Part[]} */
  const assembled = []
  /** @type {Set<string>} */
  const events = new Set()
  const stops = [
    watchAssemblies(root, assembled),
    onDispatch(root, (name) => {
      // One that a plugin brings about would make the order depend on its neighbours.
      if (!events.has(name) && actingFrames().length === 0) events.add(name)
    }),
  ]
  const turn = await driveTurn(root, ECHO_TURN)
  for (const stop of stops) stop()
  const { outcome, error, toolResults: [result], record: { thrown, refusals, dropped } } = turn
  const { sent, offered, additions } = describeRequests(turn, assembled)
  // A profile may hide tools from the model, and a call to a hidden one rightly fails.
  const toolError = offered.has(ECHO.name) ? result?.error : undefined
  const fault = outcome === 'failed' || outcome === 'stalled' ? error : toolError
  const missed = !fault && missedIn(root, turn, assembled)
  return {
    unreadable: missed ? `it does not find ${missed}` : undefined,
    outcome,
    error,
    tool_error: toolError,
    tool_ran: result?.isError === false,
    refusals,
    dropped,
    thrown,
    events: [...events],
    listeners,
    writings: describeWritings(turn),
    additions,
    sent,
    conversation: turn.finished ? describeConversation(root, turn.agent.session, turn.log) : undefined,
    failure: fault && `${fault === error ? 'the turn does not finish' : 'its tool call fails'}: ${fault.message}`,
  }
}
