// Each timer that a plugin has set, fired early, with the clock moved on to its time.
import { fireEarly, slowTimers } from '../../trial/probe/late-work.mjs'
import { inPackage } from './attempt.mjs'
import { attemptInConversation } from './conversations.mjs'

let aheadMs = 0
let isClockMoved = false

function moveClock() {
  isClockMoved = true
  const RealDate = Date
  const now = () => RealDate.now() + aheadMs
  globalThis.Date = new Proxy(RealDate, {
    construct: (target, args, derived) => Reflect.construct(target, args.length > 0 ? args : [now()], derived),
    get: (target, key) => (key === 'now' ? now : Reflect.get(target, key)),
  })
}

/** @returns {(import('./attempt.mjs').Surface & { pending: ReturnType<typeof slowTimers>[number] })[]} At each place, the soonest that is still set. */
export function timersOf() {
  const soonestFirst = slowTimers().toSorted((one, other) => one.timer['_destroyed'] - other.timer['_destroyed'] || one.due - other.due)
  const named = soonestFirst.map((pending) => {
    const [{ path, line }] = pending.frames
    return { kind: 'timer', name: `${inPackage(path)}:${line}`, frames: pending.frames, pending }
  })
  return named.filter((one, index) => named.findIndex((other) => other.frames[0].path === one.frames[0].path && other.name === one.name) === index)
}

/** @type {import('./attempt.mjs').Driver} */
export async function* useTimers(root, timers) {
  if (!isClockMoved) moveClock()
  for (const timer of /** @type {ReturnType<typeof timersOf>} */ (timers)) {
    aheadMs = Math.max(aheadMs, Math.ceil(timer.pending.due - performance.now()))
    yield [timer, await attemptInConversation(root, async () => (await fireEarly(timer.pending.timer), { outcome: 'worked' }))]
  }
}
