// How values cross to Python and back. Data is copied; all else crosses as `[tag, ...]` and keeps its identity.
import { types } from 'node:util'
import { Borrowed, Lent } from './references.mjs'

/** @typedef {{value: unknown} | {error: unknown}} Outcome */

/** @param {object} value */
function isData(value) {
  if (types.isProxy(value) || ![Object.prototype, null].includes(Object.getPrototypeOf(value))) return false
  const members = Object.values(Object.getOwnPropertyDescriptors(value))
  return members.every((member) => !member.get && typeof member.value !== 'function')
}

/**
 * @template T
 * @param {Map<number, T>} table
 * @param {number} id
 * @param {() => T} create
 */
function entry(table, id, create) {
  if (!table.has(id)) table.set(id, create())
  return /** @type {T} */ (table.get(id))
}

/** @param {Error & {code?: unknown}} error */
function codeOf({ code }) {
  return code === undefined || code === null ? null : String(code)
}

/** @param {AbortSignal} signal */
export function reasonOf({ reason }) {
  return String(reason?.message ?? reason)
}

export class Values {
  lent = new Lent()
  #borrowed = new Borrowed((id, count) => this.send({ kind: 'release', id, count }))
  /** @type {Map<number, PromiseWithResolvers<unknown> & { due: number }>} */
  #promises = new Map()
  /** @type {Map<number, AbortController>} Kept for good: a signal's listeners may be all that holds it here. */
  #controllers = new Map()
  /** @type {(error: Error) => { file: string, line: number } | undefined} Where a plugin threw it. */
  originOf = () => undefined

  /**
   * @param {(target: number, args: unknown[]) => unknown} callPython
   * @param {(message: object) => void} send
   */
  constructor(callPython, send) {
    this.callPython = callPython
    this.send = send
  }

  /** @param {Error} loss Why Python will settle no more promises. */
  abandon(loss) {
    for (const { promise, reject } of this.#promises.values()) {
      promise.catch(() => {})
      reject(loss)
    }
  }

  /**
   * Python settles a promise once for each time that it names it, in either order.
   * @param {number} id
   * @param {1 | -1} step For a naming, or for a settlement.
   */
  promised(id, step) {
    const pending = entry(this.#promises, id, () => {
      const promise = this.#borrowed.get(id)
      return { ...(promise ? { promise, resolve() {}, reject() {} } : Promise.withResolvers()), due: 0 }
    })
    if ((pending.due += step) === 0) this.#promises.delete(id)
    return pending
  }

  /** @param {number} id */
  controller(id) {
    return entry(this.#controllers, id, () => new AbortController())
  }

  /**
   * @param {() => unknown} work
   * @returns {Outcome}
   */
  outcomeOf(work) {
    try {
      return { value: this.encode(work()) }
    } catch (error) {
      return { error: this.encode(error) }
    }
  }

  /**
   * @param {any} value
   * @param {unknown[]} [parents]
   * @returns {unknown}
   */
  encode(value, parents = []) {
    if (value === undefined || value === null) return null
    if (typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value)) return value
    if (typeof value === 'number' || typeof value === 'bigint') return [typeof value, String(value)]
    const theirs = this.#borrowed.idOf(value)
    if (theirs !== undefined) return ['python', theirs]
    if (types.isUint8Array(value)) return ['bytes', Buffer.from(value).toString('base64')]
    if (typeof value === 'object' && !parents.includes(value)) {
      const inner = (/** @type {unknown} */ item) => this.encode(item, [...parents, value])
      if (Array.isArray(value)) return ['list', Array.from(value, inner)]
      if (isData(value)) {
        const present = Object.entries(value).filter(([, item]) => item !== undefined)
        return Object.fromEntries(present.map(([key, item]) => [key, inner(item)]))
      }
    }
    const id = this.lent.lend(value)
    if (value instanceof Error) return ['error', id, String(value.message), codeOf(value), this.originOf(value) ?? null]
    if (value instanceof AbortSignal) return ['signal', id, value.aborted, reasonOf(value)]
    // Cordis makes its fibers and disposers thenable, and those must cross as themselves.
    if (!types.isPromise(value)) return [typeof value, id]
    value.then(
      (result) => this.send({ kind: 'settled', id, ...this.outcomeOf(() => result) }),
      (error) => this.send({ kind: 'settled', id, error: this.encode(error) }),
    )
    return ['promise', id]
  }

  /**
   * @param {any} wire
   * @returns {any}
   */
  decode(wire) {
    if (wire === null || typeof wire !== 'object') return wire
    if (!Array.isArray(wire)) {
      return Object.fromEntries(Object.entries(wire).map(([key, item]) => [key, this.decode(item)]))
    }
    const [tag, head, ...rest] = wire
    if (tag === 'undefined') return undefined
    if (tag === 'number') return Number(head)
    if (tag === 'bytes') return Buffer.from(head, 'base64')
    if (tag === 'list') return head.map((/** @type {unknown} */ item) => this.decode(item))
    if (tag === 'javascript') return this.lent.get(head)
    if (tag === 'promise') return this.#borrowed.borrow(head, this.promised(head, 1).promise)
    const parts = rest.map((item) => this.decode(item))
    // Python may have changed the data since it last crossed.
    const known = tag === 'data' ? undefined : this.#borrowed.get(head)
    return this.#borrowed.borrow(head, known ?? this.#counterpart(tag, head, parts))
  }

  /**
   * @param {string} tag
   * @param {number} id
   * @param {any[]} parts
   */
  #counterpart(tag, id, [first, second]) {
    switch (tag) {
      case 'data':
        return first
      case 'function':
        return (/** @type {unknown[]} */ ...args) => this.callPython(id, args)
      case 'signal':
        return this.controller(id).signal
      case 'error':
        return Object.assign(new Error(first), second && { code: second })
      case 'iterator':
        return { [Symbol.iterator]: () => ({ next: first }) }
      case 'asyncIterator':
        return { [Symbol.asyncIterator]: () => ({ next: first }) }
      default:
        return new Proxy({}, { get: (_, name) => (typeof name === 'string' ? first(name) : undefined) })
    }
  }
}
