// A handler has no schema, so it is watched as it looks for its input, and the next request has what it missed.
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
 * @template T
 * @param {string | undefined} body Its text, if the parsed body is to be watched too.
 * @param {() => Promise<T>} request
 * @returns {Promise<[T, Missed]>}
 */
export async function watchingRequest(body, request) {
  /** @type {Missed} */
  const missed = { query: new Set(), body: new Set() }
  const undo = [
    around(URLSearchParams.prototype, 'get', (proceed, [name]) => proceed() ?? (callers().length > 0 && missed.query.add(String(name)), null)),
    around(JSON, 'parse', (proceed, [text]) => (body && String(text) === body ? watchedInput(proceed(), missed.body) : proceed())),
  ]
  try {
    return [await request(), missed]
  } finally {
    for (const step of undo) step()
  }
}
