// The members that a class or an object has, found without calling any of them.

/** @typedef {Record<string, [form: string, declaredBy: string]>} Members */

const OF_EVERY_FUNCTION = new Set(['length', 'name', 'prototype', 'arguments', 'caller'])

/** @param {unknown} value */
export function sourceOf(value) {
  return typeof value === 'function' ? Function.prototype.toString.call(value) : ''
}

/** @param {unknown} value */
export function isNative(value) {
  return sourceOf(value).endsWith('{ [native code] }')
}

/**
 * Bundlers add `$1` to a name that two modules use.
 * @param {any} type
 */
export function className(type) {
  return typeof type?.name === 'string' && !isNative(type) ? type.name.replace(/\$\d+$/, '') : ''
}

/**
 * @param {any} start
 * @param {(holder: any) => unknown} ownerOf
 * @param {(holder: any, name: string) => boolean} isNoise
 * @returns {Members}
 */
function alongChain(start, ownerOf, isNoise) {
  /** @type {Members} */
  const members = Object.create(null)
  for (let holder = start; holder; holder = Object.getPrototypeOf(holder)) {
    if (holder !== start && isNative(ownerOf(holder))) break
    for (const [name, { value, get, set }] of Object.entries(Object.getOwnPropertyDescriptors(holder))) {
      if (isNoise(holder, name)) continue
      const form = get || set ? 'accessor' : typeof value === 'function' ? 'method' : 'field'
      members[name] ??= [form, className(ownerOf(holder))]
    }
  }
  return members
}

/** @param {any} object An instance, or the prototype of a class. */
export function membersOf(object) {
  return alongChain(
    object,
    (holder) => holder.constructor,
    (holder, name) => name === 'constructor' || (typeof holder === 'function' && OF_EVERY_FUNCTION.has(name)),
  )
}

/** @param {Function} type */
export function staticsOf(type) {
  return alongChain(type, (holder) => holder, (_, name) => OF_EVERY_FUNCTION.has(name))
}
