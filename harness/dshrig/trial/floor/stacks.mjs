// True stacks, whatever plugins do to `Error` and to the functions that the probe listens at.
// It imports nothing, because it also runs in the web UI's page.

/** @typedef {(error: any, sites: NodeJS.CallSite[]) => unknown} Formatter */
/** @typedef {(changer: string, caller?: string) => void} OnBlinded Given the stack of the change, and of a call that it kept from the probe. */

// V8's ten frames often end inside Cordis, short of the plugin's own.
const MIN_FRAMES = 50
const [LIMIT, FORMATTER] = ['stackTraceLimit', 'prepareStackTrace']
const RealError = Error
const { captureStackTrace } = Error
const { queueMicrotask: soon } = globalThis
/** @type {Formatter | undefined} Node has one, a page has none. */
const usual = Error.prepareStackTrace

/** @type {WeakMap<object, NodeJS.CallSite[]>} For each error whose text may not tell them. */
const trueSites = new WeakMap()
/** @type {(() => boolean)[]} */
const stillWatched = []
/** @type {Formatter} */
const asSites = (_, sites) => sites
let wantsSites = false
/** @type {NodeJS.CallSite[] | undefined} Who made the call that a plugin's wrapper is passing on. */
export let passedOnFor

/** @param {string | symbol} key */
const isGuarded = (key) => key === LIMIT || key === FORMATTER

/** @param {NodeJS.CallSite[]} sites */
const linesOf = (sites) => sites.map((site) => `    at ${site}`).join('\n')

/**
 * @param {Function} below
 * @returns {NodeJS.CallSite[] | string} Text while another stack is being formatted, when V8 asks no formatter.
 */
function capture(below) {
  const holder = { stack: '' }
  wantsSites = true
  try {
    captureStackTrace(holder, below)
    return holder.stack
  } finally {
    wantsSites = false
  }
}

/** @param {Function} below */
export function sitesBelow(below) {
  const sites = passedOnFor ?? capture(below)
  return Array.isArray(sites) ? sites : []
}

export function stackHere() {
  const sites = passedOnFor ?? capture(stackHere)
  return Array.isArray(sites) ? linesOf(sites) : String(sites)
}

/** @param {any} thrown */
export function stackOf(thrown) {
  let text = ''
  try {
    // V8 formats a stack when it is first read.
    text = String(thrown?.stack)
  } catch {
    // A plugin's formatter threw, after the sites were kept.
  }
  const sites = trueSites.get(thrown)
  return sites ? [...text.split('\n').filter((line) => !/^\s+at /.test(line)), linesOf(sites)].join('\n') : text
}

/** A plugin's formatter still decides the text of `stack`, and the sites are kept on the way to it. */
function keepSites() {
  /** @type {WeakMap<Function, Formatter>} */
  const keepers = new WeakMap()
  let depth = 0
  /** @param {Formatter} formatter */
  const keeperOf = (formatter) => {
    /**
     * Not a proxy, which a page would not call.
     * @this {unknown}
     * @param {Parameters<Formatter>} args
     */
    function keepAndFormat(...args) {
      // One formatter may hand sites of its own making to the one before it.
      const isAltered = depth === 0 && (formatter !== usual || globalThis.process?.sourceMapsEnabled)
      if (isAltered && Object(args[0]) === args[0] && Array.isArray(args[1])) trueSites.set(args[0], [...args[1]])
      depth += 1
      try {
        return formatter.apply(this, args)
      } finally {
        depth -= 1
      }
    }
    const keeper = keepers.get(formatter) ?? keepAndFormat
    keepers.set(formatter, keeper).set(keeper, keeper)
    return keeper
  }
  let current = usual && keeperOf(usual)
  Object.defineProperty(RealError, FORMATTER, {
    configurable: true,
    get: () => (wantsSites ? asSites : current),
    set(value) {
      const formatter = typeof value === 'function' ? value : usual
      current = formatter && keeperOf(formatter)
    },
  })
}

/**
 * V8 takes the limit only from a plain property of the real `Error`, so plugins get a proxy of it.
 * They read back the limit that they set, and their errors have at least the frames that they asked for.
 * @param {OnBlinded} onBlinded
 */
export function guardStacks(onBlinded) {
  keepSites()
  /** @type {unknown} */
  let asked = (RealError.stackTraceLimit = MIN_FRAMES)
  /** @type {(key: string | symbol, value: any) => boolean} */
  const assign = (key, value) => {
    if (key !== LIMIT) return Reflect.set(RealError, key, value)
    const isSet = Reflect.set(RealError, key, value > MIN_FRAMES ? Number(value) : MIN_FRAMES)
    if (isSet) asked = value
    return isSet
  }
  /** @type {ErrorConstructor} */
  const guarded = new Proxy(RealError, {
    get: (target, key, receiver) => (key === LIMIT ? asked : Reflect.get(target, key, receiver)),
    set(target, key, value, receiver) {
      if (!isGuarded(key)) return Reflect.set(target, key, value, receiver)
      if (receiver === guarded) return assign(key, value)
      return Reflect.defineProperty(receiver, key, { value, configurable: true, enumerable: true, writable: true })
    },
    deleteProperty: (target, key) => (isGuarded(key) ? assign(key, undefined) : Reflect.deleteProperty(target, key)),
    defineProperty(target, key, descriptor) {
      if (!isGuarded(key)) return Reflect.defineProperty(target, key, descriptor)
      if ('value' in descriptor && descriptor.configurable !== false) return assign(key, descriptor.value)
      // A proxy may not pretend about what is frozen, and an accessor would replace the guard.
      onBlinded(stackHere())
      const isDefined = Reflect.defineProperty(target, key, descriptor)
      asked = target.stackTraceLimit
      return isDefined
    },
  })
  RealError.prototype.constructor = guarded
  for (const kind of [AggregateError, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError]) Object.setPrototypeOf(kind, guarded)
  globalThis.Error = guarded
  guardValue(globalThis, 'Error', onBlinded)
}

/**
 * @param {any} holder
 * @param {string} name
 * @param {() => unknown} get
 * @param {(value: unknown) => void} onSet
 */
function watchProperty(holder, name, get, onSet) {
  Object.defineProperty(holder, name, {
    configurable: true,
    enumerable: Object.getOwnPropertyDescriptor(holder, name)?.enumerable ?? true,
    get,
    set(value) {
      if (this === holder) onSet(value)
      else Object.defineProperty(this, name, { value, configurable: true, enumerable: true, writable: true })
    },
  })
  stillWatched.push(() => Object.getOwnPropertyDescriptor(holder, name)?.get === get)
}

/** How many of the guards were deleted or defined anew, which nothing tells of at the time. */
export function lostGuards() {
  return stillWatched.filter((isThere) => !isThere()).length
}

/**
 * For an object that the probe has prepared, and cannot see past once it is replaced.
 * @param {any} holder
 * @param {string} name
 * @param {OnBlinded} onBlinded
 */
export function guardValue(holder, name, onBlinded) {
  const original = holder[name]
  let current = original
  watchProperty(holder, name, () => current, (value) => {
    if (value !== original) onBlinded(stackHere())
    current = value
  })
}

/**
 * A plugin's wrapper would stand between each caller and the probe, and be taken for the caller. So while there is
 * one, the caller is noted as it reads the function. The wrapper itself is handed out as it is, because its owner
 * compares it before putting the original back.
 * @param {any} holder
 * @param {string} name
 * @param {OnBlinded} onBlinded
 */
export function guardFunction(holder, name, onBlinded) {
  /** @type {NodeJS.CallSite[][]} Reads whose call has not arrived. An argument may make a call of its own. */
  const reads = []
  /** @type {Map<unknown, string>} Each wrapper that is in place, innermost first, with the stack that put it there. */
  const wrappers = new Map()
  const original = new Proxy(holder[name], {
    apply(target, self, args) {
      const before = passedOnFor
      passedOnFor = reads.pop() ?? before
      try {
        return Reflect.apply(target, self, args)
      } finally {
        passedOnFor = before
      }
    },
  })
  let current = original
  const get = () => {
    if (current === original) return current
    const changers = [...wrappers.values()]
    const sites = [...sitesBelow(get)]
    reads.push(sites)
    soon(() => {
      if (!reads.includes(sites)) return
      reads.splice(reads.indexOf(sites), 1)
      for (const changer of changers) onBlinded(changer, linesOf(sites))
    })
    return current
  }
  watchProperty(holder, name, get, (value) => {
    // The last read was to keep the function that this one wraps.
    reads.pop()
    const known = [original, ...wrappers.keys()]
    if (known.includes(value)) for (const undone of known.slice(known.indexOf(value) + 1)) wrappers.delete(undone)
    else wrappers.set(value, stackHere())
    current = value
  })
}

/**
 * What a host and a page both have. Call it once the probe's own wrappers are in place.
 * @param {OnBlinded} onBlinded
 */
export function guardGlobals(onBlinded) {
  for (const name of ['log', 'info', 'debug', 'warn', 'error']) guardFunction(console, name, onBlinded)
  for (const name of ['setTimeout', 'setInterval', 'fetch']) guardFunction(globalThis, name, onBlinded)
  guardValue(globalThis, 'console', onBlinded)
}
