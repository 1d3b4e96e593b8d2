// What dshrig.toml keeps from being called with made-up input.

/** @type {RegExp[]} */
let excluded = []
/** @type {string[]} Each is a kind and a name. */
let scripted = []

/** @param {{ excluded: string[], scripted: string[] }} planned */
export function readWaivers(planned) {
  excluded = planned.excluded.map((pattern) => new RegExp(pattern))
  scripted = planned.scripted
}

/** @param {string} name */
export const isExcluded = (name) => excluded.some((pattern) => pattern.test(name))

/** @type {(kind: string, name: string) => 'excluded' | 'scripted' | undefined} */
export const waiverOf = (kind, name) => (isExcluded(name) ? 'excluded' : scripted.includes(`${kind} ${name}`) ? 'scripted' : undefined)

/** @param {import('./attempt.mjs').Surface} surface A scenario for one path of a prefix leaves the others to be called. */
export const isPartlyScripted = ({ kind, name }) =>
  name.endsWith('*') && scripted.some((one) => `${one}/`.startsWith(`${kind} ${name.replace(/\/?\*$/, '/')}`))
