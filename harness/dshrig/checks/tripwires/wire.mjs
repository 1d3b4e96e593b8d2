// A wire is a proxy in the prototype chain, which a read only reaches when the object lacks the member.
// Unlike a getter, it leaves `in`, enumeration, descriptors and assignment as they were.

/** @typedef {(trap: Function) => void} OnRead Given the function on top of the reader's stack. */

/** @type {WeakMap<object, Map<PropertyKey, OnRead>>} */
const wired = new WeakMap()

/**
 * @param {object} holder A prototype, a class or a single object.
 * @param {string} key
 * @param {OnRead} onRead The first for a key stays.
 */
export function wire(holder, key, onRead) {
  const wires = wired.get(holder) ?? insertProxy(holder)
  if (!wires.has(key)) wires.set(key, onRead)
}

/** @param {object} holder */
function insertProxy(holder) {
  /** @type {Map<PropertyKey, OnRead>} */
  const wires = new Map()
  wired.set(holder, wires)
  const parent = Object.getPrototypeOf(holder)
  // `super()` constructs whatever stands above a class.
  const link = typeof parent === 'function' && parent.prototype ? class extends parent {} : Object.create(parent)
  /** @type {ProxyHandler<object>['get'] & Function} */
  const get = (target, key, receiver) => {
    if (wires.has(key) && !(key in target)) wires.get(key)?.(get)
    return Reflect.get(target, key, receiver)
  }
  Reflect.setPrototypeOf(holder, new Proxy(link, { get }))
  return wires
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
