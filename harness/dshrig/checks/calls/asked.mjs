// A handler has no schema, so it is watched as it looks for its input, and the next request has what it missed.
// Watched input is not plain data, and cannot be cloned: only a request that is not watched may be judged.
import { around } from '../../internals.mjs'
import { callers } from '../../trial/probe/origins.mjs'

// What the language and libraries look for in any object.
const NO_INPUT = new Set(['then', 'toJSON', 'length', 'inspect', '__esModule', '__proto__'])

/** @typedef {{ query: Set<string>, body: Set<string> }} Missed */

/**
 * @template {object} T
 * @param {T} input
 * @param {Set<string>} missed
 */
export const watchedInput = (input, missed) => new Proxy(input, {
  get(target, key, receiver) {
    if (typeof key === 'string' && !(key in target) && !NO_INPUT.has(key) && callers().length > 0) missed.add(key)
    return Reflect.get(target, key, receiver)
  },
})

/**
 * @param {string | undefined} body Its text, if the parsed body is to be watched too.
 * @param {() => Promise<unknown>} request
 */
export async function missedIn(body, request) {
  /** @type {Missed} */
  const missed = { query: new Set(), body: new Set() }
  const undo = [
    around(URLSearchParams.prototype, 'get', (proceed, [name]) => proceed() ?? (callers().length > 0 && missed.query.add(String(name)), null)),
    around(JSON, 'parse', (proceed, [text]) => (body && String(text) === body ? watchedInput(proceed(), missed.body) : proceed())),
  ]
  try {
    await request()
    return missed
  } finally {
    for (const step of undo) step()
  }
}
