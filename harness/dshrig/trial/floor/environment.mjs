// The variables that plugins look for and do not find: a trial has none of the user's.
import { record } from './record.mjs'

const VARIABLE = /^[A-Z][A-Z0-9_]+$/

export function watchEnvironment() {
  // Only a name that is not set gets as far as the prototype.
  const unset = new Proxy(Object.getPrototypeOf(process.env), {
    get(target, name, receiver) {
      if (typeof name === 'string' && VARIABLE.test(name)) record('variable', name)
      return Reflect.get(target, name, receiver)
    },
  })
  Object.setPrototypeOf(process.env, unset)
}
