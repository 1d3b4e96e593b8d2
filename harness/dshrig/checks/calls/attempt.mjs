// Makes a call so that nothing which it does can end the host, or hold up the calls after it.
import { clearInterval, setInterval } from 'node:timers'
import { around, replaceShutdown } from '../../internals.mjs'
import { actingFrames } from '../../trial/probe/listeners.mjs'
import { faultOf, stacksOf } from '../../trial/probe/origins.mjs'
import { settings } from '../../trial/probe/settings.mjs'
import { watchDeferred } from '../turn/deferred.mjs'

/** @typedef {import('../../trial/probe/origins.mjs').Fault} Fault */
/** @typedef {{ kind: string, name: string, rows?: string[], frames: Fault['frames'], schema?: any }} Surface */
/** @typedef {{ outcome: string, given?: unknown, error?: Fault, code?: string, text?: string, was_quick?: boolean, ends_turn?: boolean }} Result */
/** @typedef {(root: any, surfaces: Surface[]) => AsyncIterable<[Surface, Result]>} Driver */

const BEAT_MS = 50
const MAX_UNHANDLED = 20
const MAX_TEXT = 2000
const QUICK_PART = 0.1
// Waiting for what the sandbox withholds is common, and must not cost a whole timeout each time.
export const PATIENCE_MS = settings.patientWith.length > 0 ? settings.stallMs : Math.min(settings.stallMs, 3000)

/** @type {Fault[]} */
export const unhandled = []
/** Counted in beats, not read from a clock, so that a loaded machine gets more time and not less. */
export const clock = { spentMs: 0 }

export const SAYS_NO = 'SAYS_NO'

/** @param {any} value Many tools and routes catch their errors, and answer with them. */
export const answeredWith = (value) =>
  (value?.ok === false && typeof (value.error ?? value.message) === 'string' ? { outcome: 'declined', code: SAYS_NO } : { outcome: 'worked' })
/** @type {Set<() => void>} */
const onBeat = new Set()
/** Agents whose turn may never end, as when a guard waits for the user. Each would cost every later call its patience. */
const stuck = new WeakSet()

/** @param {string} path Under the profile. */
export const inPackage = (path) => path.replace(/^node_modules\/(@[^/]+\/)?[^/]+\//, '')

function refuse() {
  throw new Error('it tells the host to exit')
}

/**
 * @param {any} root
 * @returns {() => void} Undoes it.
 */
export function shieldHost(root) {
  const timer = setInterval(() => {
    clock.spentMs += BEAT_MS
    for (const listener of onBeat) listener()
  }, BEAT_MS)
  const undo = [
    () => clearInterval(timer),
    around(process, 'exit', refuse),
    around(process, 'kill', (proceed, [pid, signal]) => (pid === process.pid && signal !== 0 ? refuse() : proceed())),
    replaceShutdown(root, refuse),
    around(process, 'emit', (proceed, [event, error]) => {
      if (event === 'uncaughtExceptionMonitor') return true
      if (event !== 'uncaughtException' && event !== 'unhandledRejection') return proceed()
      if (unhandled.length < MAX_UNHANDLED) unhandled.push(faultOf(error))
      return true
    }),
  ]
  return () => undo.forEach((step) => step())
}

/** @param {Result} result */
export const bounded = ({ outcome, given, error, code, text, was_quick, ends_turn }) =>
  ({ outcome, given, error, code, was_quick, ends_turn, text: text?.slice(0, MAX_TEXT) })

/** @param {number} sinceMs */
export const wasQuick = (sinceMs) => clock.spentMs - sinceMs <= PATIENCE_MS * QUICK_PART

/**
 * @template T
 * @param {Promise<T>} work
 * @returns {Promise<T | undefined>} Nothing if it takes too long.
 */
function inTime(work) {
  const deadline = clock.spentMs + PATIENCE_MS
  /** @type {PromiseWithResolvers<undefined>} */
  const late = Promise.withResolvers()
  const watch = () => clock.spentMs > deadline && late.resolve(undefined)
  onBeat.add(watch)
  return Promise.race([work, late.promise]).finally(() => onBeat.delete(watch))
}

/**
 * The function that it returns waits for the turns that are under way, and gives the first error of any turn since.
 * @param {any} root
 */
export function watchTurns(root) {
  /** @type {Fault | undefined} */
  let first
  const stop = root.on('agent/error', (/** @type {any} */ { error }) => {
    first ??= { ...faultOf(error), frames: actingFrames(stacksOf(error)) }
  }, { global: true })
  return async (waits = true) => {
    const agents = [...(root.get('agents')?.list?.() ?? [])].filter((agent) => !stuck.has(agent))
    if (waits && !(await inTime(Promise.allSettled(agents.map((agent) => agent.whenIdle()))))) {
      for (const agent of agents) if (agent.status === 'running') stuck.add(agent)
    }
    stop()
    return first
  }
}

/**
 * Also waits for what the call sets going: its short timers, and the turns that it starts.
 * @param {any} root
 * @param {(signal: AbortSignal) => Promise<Result>} call
 * @returns {Promise<Result>}
 */
export async function attempt(root, call) {
  const [started, controller, finishDeferred, finishTurns] = [clock.spentMs, new AbortController(), watchDeferred(), watchTurns(root)]
  const answered = call(controller.signal).catch((error) => ({ outcome: 'failed', error: faultOf(error) }))
  const result = { ...((await inTime(answered)) ?? { outcome: 'slow' }), was_quick: wasQuick(started) }
  if (result.outcome === 'slow') controller.abort()
  await finishDeferred()
  const laterError = await finishTurns()
  return laterError && result.outcome === 'worked' ? { outcome: 'failed', error: laterError } : result
}
