// Writes down what objects have, under names that are the same on any host. It runs in the page too, so it imports nothing.

const MAX_DEPTH = 5
const MAX_ELEMENTS = 50
const ID = /[0-9a-f]{8}(-[0-9a-f]{4}-|$)/
const NO_MEMBER = 'dshrigNoSuchMember'

/** @param {() => any} get */
export function attempt(get) {
  try {
    const value = get()
    if (value instanceof Promise) value.catch(() => {})
    return value
  } catch {
    return undefined
  }
}

/** @param {any} value */
const isPlain = (value) => [Object.prototype, null].includes(Object.getPrototypeOf(value))

export class Shapes {
  /** @type {Record<string, Record<string, string>>} By owner: each member, and the owner that it leads to. */
  owners = Object.create(null)
  /** @type {Set<string>} Those that answer to any name. */
  open = new Set()
  #membersOf
  #nameOf

  /**
   * @param {(object: any) => object} membersOf
   * @param {(value: any) => string | undefined} nameOf For an object that has a name wherever it is met.
   */
  constructor(membersOf, nameOf) {
    this.#membersOf = membersOf
    this.#nameOf = nameOf
  }

  /**
   * @param {string} path
   * @param {any} value
   * @returns {string} The owner that it is written down as, or nothing for a value that has no members of the host's.
   */
  add(path, value, depth = 0) {
    if (!value || typeof value !== 'object') return ''
    const name = attempt(() => this.#nameOf(value))
    if (name) return name
    if (depth > MAX_DEPTH) return ''
    const keys = Object.keys(value)
    if (Array.isArray(value) || (isPlain(value) && keys.length > 0 && keys.every((key) => ID.test(key)))) {
      for (const element of Object.values(value).slice(0, MAX_ELEMENTS)) this.lead(path, '[]', this.add(`${path}[]`, element, depth + 1))
      return path
    }
    const isBuiltIn = !isPlain(value) && String(value.constructor).includes('[native code]')
    // What an instance holds is mostly its own state, which would go on without end.
    return isBuiltIn ? '' : this.describe(path, value, isPlain(value) ? depth : Math.max(depth, MAX_DEPTH - 1))
  }

  /**
   * @param {string} name
   * @param {any} value
   */
  describe(name, value, depth = 0) {
    const kind = isPlain(value) && [value.role, value.type, value.kind].find((one) => typeof one === 'string')
    const owner = kind ? `${name}<${kind}>` : name
    this.owners[owner] ??= Object.create(null)
    if (attempt(() => value[NO_MEMBER]) !== undefined) this.open.add(owner)
    for (const key of Object.keys(this.#membersOf(value)).filter((one) => !ID.test(one))) {
      // A tool's schema and its arguments are content.
      const isFollowed = !/^(_|(parameters|schema|arguments)$)/.test(key)
      this.lead(owner, key, isFollowed ? this.add(`${owner}.${key}`, attempt(() => value[key]), depth + 1) : '')
    }
    if (typeof attempt(() => value.getSnapshot) === 'function') this.result(owner, 'getSnapshot', attempt(() => value.getSnapshot()), MAX_DEPTH - 3)
    return name
  }

  /** @type {(owner: string, method: string, value: unknown, depth?: number) => void} What a call has returned. */
  result(owner, method, value, depth = 0) {
    const path = `${owner}.${method}`
    const found = this.add(`${path}()`, value, depth)
    if (!found) return
    this.lead(owner, method, path)
    this.lead(path, '()', found)
  }

  /** @type {(owner: string, key: string, to: string) => void} */
  lead(owner, key, to) {
    const members = (this.owners[owner] ??= Object.create(null))
    members[key] ||= to
  }

  toJSON() {
    return { owners: this.owners, open: [...this.open] }
  }
}
