// A wire is a proxy in the prototype chain, which a read only reaches when the object lacks the member.
// Unlike a getter, it leaves `in`, enumeration, descriptors and assignment as they were.

/** @typedef {(trap: Function) => void} OnUse Given the function on top of the user's stack. */
/** @typedef {Map<PropertyKey, { onRead: OnUse, onWrite?: OnUse }>} Wires */

/** @type {WeakMap<object, Wires>} */
const wired = new WeakMap()
/** @type {WeakMap<object, Wires>} By proxy. */
const links = new WeakMap()
const keys = new Set()

/**
 * @param {object} holder A prototype, a class or a single object.
 * @param {string} key
 * @param {OnUse} onRead The last for a key stays, so a service's wire replaces that of its class.
 * @param {OnUse} [onWrite]
 */
export function wire(holder, key, onRead, onWrite) {
  const wires = wired.get(holder) ?? insertProxy(holder)
  wires.set(key, { onRead, onWrite })
  keys.add(key)
}

/** @param {object} holder */
function insertProxy(holder) {
  /** @type {Wires} */
  const wires = new Map()
  wired.set(holder, wires)
  const parent = Object.getPrototypeOf(holder)
  // `super()` constructs whatever stands above a class.
  const link = typeof parent === 'function' && parent.prototype ? class extends parent {} : Object.create(parent)
  /** @type {ProxyHandler<object>['get'] & Function} */
  const get = (target, key, receiver) => {
    if (wires.has(key) && !(key in target)) wires.get(key)?.onRead(get)
    return Reflect.get(target, key, receiver)
  }
  /** @type {ProxyHandler<object>['set'] & Function} */
  const set = (target, key, value, receiver) => {
    if (wires.has(key) && !(key in target)) wires.get(key)?.onWrite?.(set)
    return Reflect.set(target, key, value, receiver)
  }
  const proxy = new Proxy(link, { get, set })
  links.set(proxy, wires)
  Reflect.setPrototypeOf(holder, proxy)
  return wires
}

/** Unlike an assignment, a definition never passes through the prototype chain. */
export function watchDefinitions() {
  for (const [owner, name] of /** @type {[any, string][]} */ ([[Object, 'defineProperty'], [Reflect, 'defineProperty'], [Object, 'defineProperties']])) {
    /** @type {ProxyHandler<Function>['apply'] & Function} */
    const apply = (define, self, args) => {
      const result = Reflect.apply(define, self, args)
      for (const key of name === 'defineProperties' ? Object.keys(args[1]) : [args[1]]) {
        for (let above = keys.has(key) && args[0]; above; above = Object.getPrototypeOf(above)) links.get(above)?.get(key)?.onWrite?.(apply)
      }
      return result
    }
    owner[name] = new Proxy(owner[name], { apply })
  }
}

/**
 * @param {any} object
 * @returns {object | undefined} Where to wire it. Nowhere for plain data, which the host tells by its prototype.
 */
export function holderFor(object) {
  if (Object(object) !== object) return undefined
  if (wired.has(object) || typeof object === 'function') return object
  const prototype = Object.getPrototypeOf(object)
  if (prototype && prototype !== Object.prototype) return prototype
  const hasMethods = Object.values(Object.getOwnPropertyDescriptors(object)).some(({ value }) => typeof value === 'function')
  return hasMethods ? object : undefined
}
