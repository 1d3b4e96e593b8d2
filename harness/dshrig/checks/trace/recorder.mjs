// What rewritten plugin code calls. It keeps the first time that each site comes to each sort of value, in order.
// It imports nothing, because it also runs in the web UI's page.

/** @typedef {{ file: number, site: number, saw: string, word?: string, holds?: string[], moved?: string, is_data?: boolean, name?: string, stack?: string }} Sighting */

// An arrow function may end in the middle of one.
const INSERTED = / \/\*\{dshrig\*\/.*?(\/\*dshrig\}\*\/|$)/g
const FORM_WORD = /^[a-z][a-z_/.-]{0,40}$/i
const POSITION = /^\d+$/
const MAX_LOOKS = 8
const MAX_WORDS = 24
const MAX_KEYS = 40
const MAX_TEXT = 300
const MAX_SIGHTINGS = 100_000
const { Element, NodeList, HTMLCollection } = /** @type {any} */ (globalThis)

/** @type {Sighting[]} */
export const sightings = []

/** @type {(element: unknown) => string | undefined} The stack that registered the slot entry which it lies in. */
const makerOf = (element) => /** @type {any} */ (globalThis).dshrigUse?.makerOf(element)

/** @param {string} code */
export const asWritten = (code) => code.replaceAll(INSERTED, '')

/** @param {any} value */
function sortOf(value) {
  if (value === undefined || value === null) return 'nothing'
  if (!value) return 'empty'
  if (typeof value !== 'object') return typeof value
  const isList = Array.isArray(value) || (NodeList && (value instanceof NodeList || value instanceof HTMLCollection))
  return isList ? (value.length > 0 ? 'list' : 'empty') : value instanceof Promise ? 'promise' : 'object'
}

/**
 * Reads no getter.
 * @param {any} holder
 * @param {string} key The one that it lacks.
 */
function describe(holder, key) {
  if (holder instanceof Promise) return { moved: 'a promise' }
  const own = typeof holder === 'object' && !Array.isArray(holder) ? Object.keys(holder).slice(0, MAX_KEYS) : []
  const inner = own.find((name) => {
    const { value } = Object.getOwnPropertyDescriptor(holder, name) ?? {}
    return Object(value) === value && Object.hasOwn(value, key)
  })
  const isData = Object.getPrototypeOf(holder) === Object.prototype
  const methods = isData || own.length === 0 ? [] : Object.getOwnPropertyNames(Object.getPrototypeOf(holder) ?? {}).filter((name) => name !== 'constructor')
  return { is_data: isData, holds: [...methods, ...own], moved: inner && `${inner}.${key}` }
}

/**
 * @param {any} root
 * @param {string[]} path
 * @returns {Omit<Sighting, 'file' | 'site'>} Why it came to undefined. `made`: it did not lack anything, but was a call that gave nothing.
 */
function lookFor(root, path) {
  if (root === undefined || root === null) return { saw: 'unrooted' }
  let holder = root
  for (const key of path) {
    if (holder === undefined || holder === null) break
    if (!POSITION.test(key) && !(key in Object(holder)) && holder[key] === undefined) return { saw: 'absent', word: key, ...describe(holder, key) }
    holder = holder[key]
  }
  return { saw: holder === undefined || holder === null ? 'nothing' : 'made' }
}

/** @param {number} file */
function recorderFor(file) {
  /** @type {Set<string>[]} */
  const known = []
  /** @type {number[]} */
  const looks = []
  /** @type {(site: number, key: string, found: () => Omit<Sighting, 'file' | 'site'>) => void} */
  const note = (site, key, found) => {
    if ((known[site] ??= new Set()).has(key) || sightings.length >= MAX_SIGHTINGS) return
    known[site].add(key)
    sightings.push({ file, site, ...found() })
  }

  /** @type {(site: number, value: unknown, root?: unknown, path?: string[]) => unknown} */
  function see(site, value, root, path) {
    try {
      const saw = sortOf(value)
      if (value === undefined && path) {
        // Looking runs getters again, so it is done only until the site has had a value.
        if ((looks[site] = (looks[site] ?? 0) + 1) > MAX_LOOKS) return value
        const found = lookFor(root, path)
        if (found.saw === 'made') looks[site] = MAX_LOOKS
        note(site, `${found.saw} ${found.word} ${found.holds}`, () => found)
      } else if (Element && (saw === 'list' ? /** @type {any} */ (value)[0] : value) instanceof Element) {
        const stack = makerOf(saw === 'list' ? /** @type {any} */ (value)[0] : value)
        note(site, `${saw} ${stack}`, () => ({ saw, stack }))
      } else if (!known[site]?.has(saw)) {
        if (saw !== 'nothing') looks[site] = MAX_LOOKS
        note(site, saw, () => ({ saw }))
      }
    } catch {
      // A proxy or a getter would not be looked at, which is no business of the plugin's.
    }
    return value
  }

  /** @type {(site: number, value: unknown, words: unknown[], isForm: boolean) => unknown} */
  function test(site, value, words, isForm) {
    if (typeof value !== 'string' || known[site]?.has(value)) return value
    // Any other text may be a credential, and trials are stored.
    const word = isForm && FORM_WORD.test(value) && (known[site]?.size ?? 0) < MAX_WORDS ? value : ''
    if (words.includes(value)) note(site, value, () => ({ saw: 'match', word: isForm ? value : String(words.indexOf(value)) }))
    else note(site, `other ${word}`, () => ({ saw: 'other', word }))
    return value
  }

  /** @type {(site: number, error: unknown) => void} */
  function caught(site, error) {
    try {
      if (!(error instanceof Error) || (known[site]?.size ?? 0) >= MAX_LOOKS) return
      const word = String(error.message).slice(0, MAX_TEXT)
      note(site, word, () => ({ saw: 'error', word, name: String(error.name), stack: String(error.stack) }))
    } catch {
      // As above.
    }
  }

  /** @type {(site: number, handle: unknown) => unknown} */
  const handler = (site, handle) =>
    (typeof handle === 'function' ? new Proxy(handle, { apply: (target, self, args) => (caught(site, args[0]), Reflect.apply(target, self, args)) }) : handle)

  const recorder = Object.assign(see, { test, caught, handler, held: /** @type {unknown} */ (undefined), hold: (/** @type {unknown} */ value) => (recorder.held = value) })
  return recorder
}

/** @param {string[]} names By file, the global that its code calls. */
export function record(names) {
  for (const [file, name] of names.entries()) Object.defineProperty(globalThis, name, { value: recorderFor(file) })
  // Plugins send the text of functions to workers and pages, and hosts read parameters from it.
  // oxlint-disable-next-line no-extend-native
  Function.prototype.toString = new Proxy(Function.prototype.toString, { apply: (target, self, args) => asWritten(Reflect.apply(target, self, args)) })
}
