// Signs that one plugin may have hidden what another does: who stood in the way, and what nobody owns.
import { onWaterfall } from '../../internals.mjs'
import { guardFunction, guardGlobals, lostGuards } from '../floor/stacks.mjs'
import { GUARD, REFUSALS, follow, wrapListeners } from './listeners.mjs'
import { callers, directCallers, framesIn } from './origins.mjs'
import { spy } from './spy.mjs'

/** @typedef {{ rows?: string[], frames: import('./origins.mjs').Frame[] }} Origin */

const UNHANDLED = new Set(['uncaughtException', 'unhandledRejection'])

/** @type {Map<string, Origin>} */
const hindrances = new Map()
/** @type {Set<{ origin: Origin }>} Calls that have not passed their event on. A stream does so only once it is read. */
const holding = new Set()
let unattributed = 0

/** @param {Origin} origin */
export function noteHindrance({ rows = [], frames }) {
  if (frames.length > 0) hindrances.set(JSON.stringify([rows, frames[0]]), { rows, frames })
}

export function noteUnattributed(count = 1) {
  unattributed += count
}

/** @type {import('../floor/stacks.mjs').OnBlinded} */
export function noteBlinded(changer, caller) {
  const frames = framesIn(changer)
  const [victim] = caller === undefined ? [] : directCallers(caller)
  if (caller === undefined || (victim && victim.path !== frames[0]?.path)) noteHindrance({ frames })
}

/** @param {any} root */
function watchDecisions(root) {
  const waterfalls = new Set()
  onWaterfall(root, (event) => void waterfalls.add(event))
  wrapListeners((listener, origin) => {
    const hinder = () => noteHindrance(origin)
    /**
     * @this {unknown}
     * @param {any[]} args
     */
    return function (...args) {
      const call = () => listener.apply(this, args)
      if (origin.event === GUARD) return follow(call, (reason) => reason === undefined || hinder(), hinder)
      const next = args.at(-1)
      if (!waterfalls.has(origin.event) || typeof next !== 'function') return call()
      const held = { origin }
      /** @type {unknown} */
      let innerKind
      holding.add(held)
      args[args.length - 1] = (/** @type {unknown[]} */ ...given) => {
        holding.delete(held)
        return follow(() => next(...given), (value) => (innerKind = value?.kind), () => {})
      }
      return follow(call, (value) => REFUSALS.has(value?.kind) && value.kind !== innerKind && hinder(), () => {})
    }
  })
}

/** A handler that is only added changes nothing until an error comes. */
function watchHandlers() {
  /** @type {Map<unknown, Origin>} */
  const added = new Map()
  process.on('newListener', (event, listener) => {
    const frames = UNHANDLED.has(String(event)) ? callers() : []
    if (frames.length > 0) added.set(listener, { frames })
  })
  process.on('removeListener', (event, listener) => {
    if (UNHANDLED.has(String(event)) && !added.has(listener)) noteHindrance({ frames: callers() })
  })
  spy(process, 'setUncaughtExceptionCaptureCallback', (_, [callback]) => callback && noteHindrance({ frames: callers() }))
  spy(process, 'emit', (_, [event]) => {
    if (!UNHANDLED.has(event)) return
    for (const listener of process.listeners(event)) noteHindrance(added.get(listener) ?? { frames: [] })
  })
}

/** @param {any} root Call it once the probe's own wrappers are in place. */
export function watchCompany(root) {
  watchDecisions(root)
  watchHandlers()
  guardGlobals(noteBlinded)
  for (const stream of [process.stdout, process.stderr]) guardFunction(stream, 'write', noteBlinded)
}

export function describeCompany() {
  for (const { origin } of holding) noteHindrance(origin)
  return { hindrances: [...hindrances.values()], unattributed: unattributed + lostGuards() }
}
