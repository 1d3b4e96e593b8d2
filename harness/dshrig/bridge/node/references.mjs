// Keeps what has crossed for as long as the other side can use it. Each side counts how often a reference crossed, and
// gives that count back when it lets go, so a reference that is on its way again is not lost.

/** What Python can name. */
export class Lent {
  /** @type {Map<number, { count: number, read: () => unknown }>} */
  #entries = new Map()
  /** @type {WeakMap<object, number>} */
  #ids = new WeakMap()
  /** @type {Map<symbol, number>} */
  #symbolIds = new Map()
  #last = 0

  /** @param {any} value */
  lend(value) {
    const ids = typeof value === 'symbol' ? this.#symbolIds : this.#ids
    const id = ids.get(value) ?? ++this.#last
    ids.set(value, id)
    const entry = this.#entries.get(id) ?? { count: 0, read: value instanceof AbortSignal ? loosely(value) : constant(value) }
    this.#entries.set(id, entry)
    entry.count++
    return id
  }

  /** @param {number} id */
  get(id) {
    return this.#entries.get(id)?.read()
  }

  /** @param {[id: number, count: number][]} counts */
  release(counts) {
    for (const [id, count] of counts) {
      const entry = this.#entries.get(id)
      if (entry && (entry.count -= count) === 0) this.#entries.delete(id)
    }
  }
}

/** @param {unknown} value */
const constant = (value) => () => value

/**
 * Until it fires, a signal keeps Python's copy alive, so the copy must not do the same. Once nobody else has the
 * signal it can no longer fire, and any other will do.
 * @param {AbortSignal} signal
 */
function loosely(signal) {
  const reference = new WeakRef(signal)
  let fired = signal.aborted ? signal : undefined
  signal.addEventListener('abort', () => (fired = reference.deref()), { once: true })
  return () => fired ?? reference.deref() ?? new AbortController().signal
}

/** What stands for Python's objects. */
export class Borrowed {
  /** @type {Map<number, { id: number, count: number, reference: WeakRef<object> }>} */
  #entries = new Map()
  /** @type {WeakMap<object, number>} */
  #ids = new WeakMap()
  #dropped

  /** @param {(id: number, count: number) => void} release */
  constructor(release) {
    this.#dropped = new FinalizationRegistry((/** @type {{ id: number, count: number }} */ entry) => {
      if (this.#entries.get(entry.id) === entry) this.#entries.delete(entry.id)
      // After any reply that names it and is still to be sent.
      setImmediate(release, entry.id, entry.count)
    })
  }

  /** @type {(id: number) => any} */
  get = (id) => this.#entries.get(id)?.reference.deref()

  /** @type {(value: any) => number | undefined} */
  idOf = (value) => this.#ids.get(value)

  /**
   * @param {number} id
   * @param {object} value The one that stands for it already, or a new one.
   */
  borrow(id, value) {
    let entry = this.#entries.get(id)
    if (entry?.reference.deref() !== value) {
      this.#entries.set(id, (entry = { id, count: 0, reference: new WeakRef(value) }))
      this.#ids.set(value, id)
      this.#dropped.register(value, entry)
    }
    entry.count++
    return value
  }
}
