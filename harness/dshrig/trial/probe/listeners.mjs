// Stands between the host and each listener or tool guard that plugin code adds.
import { aroundIfThere, aroundListen, callerOf, entryOf, onService } from '../../internals.mjs'
import { stackHere } from '../floor/stacks.mjs'
import { framesIn, rowsAbove } from './origins.mjs'

/** @typedef {{ event: string, rows: string[], frames: import('./origins.mjs').Frame[] }} Act */

export const GUARD = 'tools/guard'
export const REFUSALS = new Set(['deny', 'ask', 'block', 'reject', 'cancel'])

/**
 * Plugin code on a stack, less the listeners that only passed the event on and wait for its result.
 * @param {string} stack
 */
export function actingFrames(stack = stackHere()) {
  const lines = stack.split('\n').filter((line) => !/^\s+at async /.test(line))
  const handover = lines.findIndex((line) => line.includes('at passOn '))
  return framesIn(lines.slice(0, handover < 0 ? undefined : handover).join('\n'))
}

/**
 * @param {() => any} action
 * @param {(value: any) => void} onValue
 * @param {(error: unknown) => void} onError
 */
export function follow(action, onValue, onError) {
  const pass = (/** @type {unknown} */ value) => (onValue(value), value)
  const fail = (/** @type {unknown} */ error) => {
    onError(error)
    throw error
  }
  let result
  try {
    result = action()
  } catch (error) {
    fail(error)
  }
  return result instanceof Promise ? result.then(pass, fail) : pass(result)
}

/** @type {((listener: Function, origin: Act) => Function)[]} */
const wrappers = []

/** @param {(typeof wrappers)[number]} wrap Gives what the host calls in place of a listener. */
export function wrapListeners(wrap) {
  wrappers.push(wrap)
}

/**
 * @param {any} service
 * @param {string} event
 * @param {any} listener
 */
function wrappedIfPlugins(service, event, listener) {
  const frames = actingFrames()
  if (frames.length === 0 || typeof listener !== 'function') return listener
  const origin = { event, frames, rows: rowsAbove(entryOf(callerOf(service))) }
  return wrappers.reduce((inner, wrap) => wrap(inner, origin), listener)
}

/** @param {any} root */
export function watchListeners(root) {
  aroundListen(root, (proceed, args, events) => {
    const [name, listener] = args
    if (typeof name === 'string' && !name.startsWith('internal/')) args[1] = wrappedIfPlugins(events, name, listener)
    return proceed()
  })
  const stop = onService(root, (name, service) => {
    if (name !== 'tools' || !service?.guard) return
    stop()
    aroundIfThere(service, 'guard', (proceed, args, tools) => {
      args[0] = wrappedIfPlugins(tools, GUARD, args[0])
      return proceed()
    })
  })
}
