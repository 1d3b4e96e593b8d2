// Plugins often finish starting after `apply` returns: behind a timer, a file read or a child process.
import { AsyncLocalStorage, createHook } from 'node:async_hooks'
import { stackHere } from '../floor/stacks.mjs'
import { framesIn } from './origins.mjs'
import { settings } from './settings.mjs'

export const GRACE_MS = settings.patientWith.length > 0 ? 10_000 : 2000
const USUAL_TIMER_MS = 1500
export const SLOW_MS = 2000
// A loop that re-arms its timer is polling, and would otherwise be waited for until the grace ends.
const TIMERS_PER_PLACE = 3
// Such as the timeout of a request that a plugin makes.
const NODES_OWN = /node:(?!(internal\/)?(timers|async_hooks))/
const SHORT_LIVED = new Set(['FSReqCallback', 'FSReqPromise', 'CloseReq', 'GetAddrInfoReqWrap', 'ConnectWrap', 'ProcessWrap'])

/** @type {Map<string, { timer: any, due: number, awaited: boolean, isSlow: boolean, frames: import('./origins.mjs').Frame[] }>} The first few of each place, and its latest. */
const timers = new Map()
/** @type {Map<string, number>} */
const timersByPlace = new Map()
/** @type {AsyncLocalStorage<{ frames: import('./origins.mjs').Frame[] }>} Where the timer was set that led to the running code. */
export const causingTimer = new AsyncLocalStorage()

/** @type {WeakSet<object>} */
const firedTimers = new WeakSet()

/** @param {any} timer */
function watchTimer(timer) {
  const stack = stackHere()
  const frames = framesIn(stack)
  if (frames.length === 0) return
  const fire = timer['_onTimeout']
  timer['_onTimeout'] = (/** @type {unknown[]} */ ...args) => (firedTimers.add(timer), causingTimer.run({ frames }, () => fire.apply(timer, args)))
  const place = JSON.stringify(frames.slice(0, 2))
  const count = (timersByPlace.get(place) ?? 0) + 1
  timersByPlace.set(place, count)
  const delay = timer['_idleTimeout']
  const patient = settings.patientWith.some((prefix) => frames.some(({ path }) => path.startsWith(prefix)))
  const awaited = count <= TIMERS_PER_PLACE && (patient ? delay < GRACE_MS : delay <= USUAL_TIMER_MS && !timer['_repeat'])
  const isSlow = (delay > SLOW_MS || Boolean(timer['_repeat'])) && !NODES_OWN.test(stack.slice(0, stack.indexOf(frames[0].path)))
  timers.set(`${place} ${Math.min(count, TIMERS_PER_PLACE + 1)}`, { timer, due: performance.now() + delay, awaited, frames, isSlow })
}

export function watchLateWork() {
  const callbacks = {
    init(/** @type {number} */ _id, /** @type {string} */ type, /** @type {number} */ _trigger, /** @type {object} */ resource) {
      if (type === 'Timeout') watchTimer(resource)
    },
    // Promise hooks would slow the whole boot down.
    trackPromises: false,
  }
  createHook(callbacks).enable()
}

function unfiredTimers() {
  return pendingTimers().filter(({ timer, due }) => !spentTimers.has(timer) && (!timer['_repeat'] || performance.now() < due))
}

const pendingTimers = () => [...timers.values()].filter(({ timer }) => !timer['_destroyed'])

/** Those that are too slow to be waited for. One that has fired counts too, as that depends on how long the trial has taken. */
export const slowTimers = () =>
  [...timers.values()].filter(({ timer, isSlow }) => isSlow && (!timer['_destroyed'] || firedTimers.has(timer)))

/** @type {WeakSet<object>} One-shot timers that are still set and have nothing left to do. */
export const spentTimers = new WeakSet()

/**
 * It stays set, so that its owner can still be seen to clear it.
 * @param {any} timer
 */
export function fireEarly(timer) {
  const fire = timer['_onTimeout']
  if (timer['_destroyed']) return undefined
  if (!timer['_repeat']) {
    spentTimers.add(timer)
    timer['_onTimeout'] = () => {}
  }
  return fire(...(timer['_timerArgs'] ?? []))
}

export function lateWorkRemains() {
  return unfiredTimers().some(({ awaited }) => awaited) || process.getActiveResourcesInfo().some((kind) => SHORT_LIVED.has(kind))
}

/** The places that set timers which have not fired yet. */
export function describeTimers() {
  return unfiredTimers().map(({ frames }) => ({ frames }))
}
