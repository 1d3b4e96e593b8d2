// What the listeners of plugins do in a turn. The host keeps only the message of what they throw.
import { GUARD, REFUSALS, follow, wrapListeners } from '../../trial/probe/listeners.mjs'
import { birthplaceOf, faultOf, framesIn } from '../../trial/probe/origins.mjs'
import { partsOf, without } from './parts.mjs'

/** @typedef {import('../../trial/probe/listeners.mjs').Act} Act */

const TURN_EVENTS = /^(agent|tools|system-prompt|llm|session)\//
const ADDING_EVENTS = new Set(['system-prompt/assemble', 'agent/pre-step', 'tools/post-execute'])

export function newRecord() {
  return {
    /** @type {(Act & import('../../trial/probe/origins.mjs').Fault)[]} */
    thrown: [],
    /** @type {Act[]} */
    refusals: [],
    /** @type {Act[]} */
    dropped: [],
    /** @type {(Act & import('./parts.mjs').Part)[]} */
    added: [],
    /** @type {Set<Act>} Listeners that have not returned, and are not waiting for the next in line. */
    busy: new Set(),
  }
}

/** @type {Act[]} Each place where a plugin has added one. */
export const listeners = []
const places = new Set()

/** @type {ReturnType<typeof newRecord> | undefined} */
let record
/** @type {Set<unknown>} An error passes through every listener outside the one that threw it. */
const seenErrors = new Set()

/** @param {ReturnType<typeof newRecord> | undefined} next */
export function recordInto(next) {
  record = next
  seenErrors.clear()
}

/**
 * @param {Function} listener
 * @param {Act} origin
 */
function watched(listener, origin) {
  /**
   * @this {unknown}
   * @param {any[]} args
   */
  return function (...args) {
    if (!record) return listener.apply(this, args)
    const { thrown, refusals, dropped, added, busy } = record
    const act = { ...origin }
    const parts = ADDING_EVENTS.has(act.event) ? partsOf : () => []
    const known = parts(args[0])
    const noteAdded = (/** @type {unknown} */ value) => added.push(...without(parts(value), known).map((part) => ({ ...act, ...part })))
    const next = args.at(-1)
    /** @type {any} */
    let inner
    let owesAnswer = typeof next === 'function'
    if (owesAnswer) {
      args[args.length - 1] = function passOn(/** @type {unknown[]} */ ...given) {
        owesAnswer = false
        noteAdded(args[0])
        busy.delete(act)
        return follow(next.bind(undefined, ...given), (value) => {
          inner = value
          known.push(...parts(value))
          if (!isOver) busy.add(act)
        }, (error) => seenErrors.add(error))
      }
    }
    let isOver = false
    const end = () => {
      isOver = true
      busy.delete(act)
    }
    busy.add(act)
    return follow(() => listener.apply(this, args), (value) => {
      end()
      noteAdded(value)
      // To call the next one and forget its answer comes to the same.
      if (value === undefined && (owesAnswer || inner !== undefined)) dropped.push(act)
      const isOwnDecision = (REFUSALS.has(value?.kind) && value.kind !== inner?.kind) || (value?.isError && !inner?.isError)
      if (act.event === GUARD ? value !== undefined : isOwnDecision) refusals.push(act)
    }, (error) => {
      end()
      if (seenErrors.has(error)) return
      seenErrors.add(error)
      const fault = faultOf(error)
      // A policy may say no by throwing an error of its own making.
      const isOwnError = framesIn(birthplaceOf(error)).length > 0
      const isSlip = /^(Type|Reference|Range|Syntax)Error$/.test(fault.name)
      if ([GUARD, 'tools/pre-execute'].includes(act.event) && isOwnError && !isSlip) refusals.push(act)
      else thrown.push({ ...act, ...fault, frames: [...fault.frames, ...act.frames] })
    })
  }
}

export function watchListeners() {
  wrapListeners((listener, origin) => {
    if (!TURN_EVENTS.test(origin.event)) return listener
    const place = JSON.stringify(origin)
    if (!places.has(place)) listeners.push(origin)
    places.add(place)
    return watched(listener, origin)
  })
}
