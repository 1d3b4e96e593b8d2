// Plugins often do their work for a turn a moment after it, behind a debounce.
import { createHook } from 'node:async_hooks'
import { causingTimer } from '../../trial/probe/late-work.mjs'
import { directCallers } from '../../trial/probe/origins.mjs'
import { until } from '../../trial/probe/spy.mjs'

const LONGEST_MS = 2000

/** The function that it returns waits for the short timers that plugins have set since. */
export function watchDeferred() {
  /** @type {any[]} */
  const timers = []
  const callbacks = {
    init(/** @type {number} */ _id, /** @type {string} */ type, /** @type {number} */ _trigger, /** @type {any} */ timer) {
      const isShort = type === 'Timeout' && !timer['_repeat'] && timer['_idleTimeout'] <= LONGEST_MS
      // One that another timer sets is polling, and has nothing to do with the turn.
      if (isShort && !causingTimer.getStore() && directCallers().length > 0) timers.push(timer)
    },
    trackPromises: false,
  }
  const hook = createHook(callbacks).enable()
  return () => {
    hook.disable()
    return until(() => timers.every((timer) => timer['_destroyed']), LONGEST_MS * 2)
  }
}
