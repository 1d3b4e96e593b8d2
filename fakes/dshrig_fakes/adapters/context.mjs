// The part of Cordis that a static plugin sees.
import { fail, has } from './faults.mjs'

/** @typedef {(...args: any[]) => any} Callback */

/** @type {Record<string, any>} */
export const services = {}
/** @type {Map<string, Callback[]>} */
const listeners = new Map()

/** @param {string} event */
const listenersOf = (event) => listeners.get(event) ?? []
/** @param {unknown} value */
const isBail = (value) => value !== undefined && value !== null && value !== false

/**
 * The cleanups that a plugin or an effect returned, promised or yielded, in that order.
 * @param {any} produced
 * @returns {Promise<Callback[]>}
 */
export async function cleanupsOf(produced) {
  if (produced?.[Symbol.iterator]) return [...produced]
  const cleanups = []
  for await (const cleanup of produced?.[Symbol.asyncIterator] ? produced : [produced]) cleanups.push(cleanup)
  return cleanups.filter((cleanup) => typeof cleanup === 'function')
}

/** @param {Callback[]} cleanups */
export async function undo(cleanups, isReversed = true) {
  for (const cleanup of isReversed ? cleanups.toReversed() : cleanups) {
    try {
      await cleanup()
    } catch (error) {
      console.error(String(error))
    }
  }
}

export const events = {
  /** @type {(event: string, listener: Callback, options?: { prepend?: boolean }) => () => void} */
  on(event, listener, options) {
    if (event === 'tools/pre-execute' && has('refuses-permissions')) fail('REFUSED', `${event} is not supported`)
    const isFirst = options?.prepend && !has('ignores-prepend')
    listeners.set(event, isFirst ? [listener, ...listenersOf(event)] : [...listenersOf(event), listener])
    return () => {
      if (has('keeps-listeners') && event === 'kernel/on') return
      listeners.set(event, listenersOf(event).filter((other) => other !== listener))
    }
  },
  /** @type {(event: string, listener: Callback) => () => void} */
  once(event, listener) {
    const stop = events.on(event, (...args) => {
      if (!has('once-repeats')) stop()
      return listener(...args)
    })
    return stop
  },
  /** @type {Callback} */
  emit(event, ...args) {
    for (const listener of listenersOf(event)) if (listener(...args) && has('emit-bails')) return
  },
  /** @type {Callback} */
  async parallel(event, ...args) {
    const settled = await Promise.allSettled(listenersOf(event).map(async (listener) => listener(...args)))
    const errors = settled.flatMap((one) => (one.status === 'rejected' ? [one.reason] : []))
    if (errors.length > 0) throw has('first-error-only') ? errors[0] : new AggregateError(errors)
  },
  /** @type {Callback} */
  async serial(event, ...args) {
    for (const listener of listenersOf(event)) {
      const value = await listener(...args)
      if (has('bails-on-truth') ? value : isBail(value)) return value
    }
    return undefined
  },
  /** @type {Callback} */
  bail(event, ...args) {
    for (const listener of listenersOf(event)) {
      const value = listener(...args)
      if (has('bails-on-truth') ? value : isBail(value)) return value
    }
    return undefined
  },
  /** @type {Callback} */
  waterfall(event, ...args) {
    const innermost = args.pop()
    const chain = has('waterfall-inside-out') ? listenersOf(event).toReversed() : [...listenersOf(event)]
    /** @type {Callback} */
    const next = () => (chain.shift() ?? innermost)(...args, next)
    return next()
  },
}

/** @type {(name: string, value: unknown) => () => void} */
function provide(name, value) {
  services[name] = value
  return () => void (has('keeps-services') || delete services[name])
}

/** @returns {any} */
function logger() {
  const write = has('logs-to-stdout') ? console.log : console.error
  return Object.assign(logger.bind(null), { error: write, warn: write, info: write, debug: write })
}

/**
 * @param {Callback[]} owned Collects the context's cleanups.
 * @returns {any}
 */
export function makeContext(owned) {
  return {
    ...services,
    ...events,
    provide,
    reflect: { provide },
    get: (/** @type {string} */ name) => services[name],
    set: provide,
    logger: logger(),

    effect(/** @type {Callback} */ setUp) {
      const cleanups = has('defers-effects') ? Promise.resolve().then(setUp).then(cleanupsOf) : cleanupsOf(setUp())
      let isDisposed = false
      const dispose = async () => {
        if (isDisposed && !(has('disposes-twice') && (await cleanups).length === 1)) return
        isDisposed = true
        await undo(await cleanups, !has('effect-undoes-forwards'))
      }
      owned.push(dispose)
      return dispose
    },

    inject(/** @type {string[]} */ names, /** @type {Callback} */ wire) {
      /** @type {Callback[]} */
      const inner = []
      const absent = names.filter((name) => !(name in services))
      if (absent.length > 0) console.error(`Skipped the wiring for ${absent}.`)
      if (absent.length === 0 || has('wires-absent-services')) wire(makeContext(inner))
      return Promise.resolve({ dispose: () => undo(has('fiber-owns-nothing') ? [] : inner) })
    },
  }
}
