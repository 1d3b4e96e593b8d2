// Ways to look on and to wait that leave the host as it is.
import { setTimeout as sleep } from 'node:timers/promises'

const BEAT_MS = 10

/**
 * @param {any} holder
 * @param {string} method
 * @param {(self: any, args: any[]) => void} before May change the arguments.
 */
export function spy(holder, method, before) {
  // A proxy keeps the function's own properties, which `util.promisify` reads.
  holder[method] = new Proxy(holder[method], {
    apply(original, self, args) {
      before(self, args)
      return Reflect.apply(original, self, args)
    },
  })
}

/**
 * Counted in beats, not read from a clock, so that a loaded machine gets more time and not less.
 * @param {() => boolean} isDone
 * @param {number} limitMs
 */
export async function until(isDone, limitMs) {
  for (let waited = 0; waited < limitMs && !isDone(); waited += BEAT_MS) await sleep(BEAT_MS)
}
