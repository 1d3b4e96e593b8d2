// Plugins often do their work for a turn a moment after it, behind a debounce.
import { createHook } from 'node:async_hooks'
import { SLOW_MS, causingTimer } from '../../trial/probe/late-work.mjs'
import { directCallers } from '../../trial/probe/origins.mjs'
import { until } from '../../trial/probe/spy.mjs'

const CALLERS = 3

/** @type {Set<string> | undefined} The lines whose timers have been waited for. */
let awaited

/**
 * A debounce that follows every turn would cost its delay for each of dozens of calls. Until the function
 * that this returns is called, a line's timer is waited for only once; that function waits for the rest.
 * @param {any} root
 */
export function waitOncePerLine(root) {
  const finish = watchDeferred()
  awaited = new Set()
  // Once late work has failed a turn, it must not spill into the call of another plugin.
  const stop = root.on('agent/error', () => void (awaited = undefined), { global: true })
  return () => {
    stop()
    awaited = undefined
    return finish()
  }
}

/** The function that it returns waits for the short timers that plugins have set since. */
export function watchDeferred() {
  /** @type {any[]} */
  const timers = []
  const [known, lines] = [awaited, new Set()]
  const callbacks = {
    init(/** @type {number} */ _id, /** @type {string} */ type, /** @type {number} */ _trigger, /** @type {any} */ timer) {
      const isShort = type === 'Timeout' && !timer['_repeat'] && timer['_idleTimeout'] <= SLOW_MS
      // One that another timer sets is polling, and has nothing to do with the turn.
      const frames = isShort && !causingTimer.getStore() ? directCallers() : []
      // One helper may set the timers of several features.
      const line = frames.slice(0, CALLERS).map((frame) => `${frame.path}:${frame.line}`).join()
      if (!line || known?.has(line)) return
      lines.add(line)
      timers.push(timer)
    },
    trackPromises: false,
  }
  const hook = createHook(callbacks).enable()
  return () => {
    hook.disable()
    for (const line of lines) known?.add(line)
    return until(() => timers.every((timer) => timer['_destroyed']), SLOW_MS * 2)
  }
}
