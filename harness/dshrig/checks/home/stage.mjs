// The stage: which of the user's settings are in force, under whichever name the host now keeps them.
import { aroundIfThere, onService, onSettingsImport } from '../../internals.mjs'
import { callers } from '../../trial/probe/origins.mjs'

/** @type {Promise<unknown> | undefined} */
let moving
/** @type {Map<string, import('../../trial/probe/origins.mjs').Frame[]>} */
const readers = new Map()
/** @type {Set<string>} Where a section may have been moved to. A row that the patch sets alike is no such place. */
const changed = new Set()

/** @param {any} root */
export function prepare(root) {
  onService(root, (name, service) => {
    if (name !== 'settings' || !service) return
    onSettingsImport(service, (moved) => (moving = moved))
    aroundIfThere(service, 'register', (proceed, [section]) => (readers.set(String(section), callers()), proceed()))
    for (const method of ['update', 'replace', 'mutate']) aroundIfThere(service, method, (proceed, [section]) => (changed.add(String(section)), proceed()))
  })
}

/** @type {(actual: any, written: any) => boolean} All that is written comes as text. */
function holds(actual, written) {
  if (typeof written === 'object') return Boolean(actual) && Object.entries(written).every(([key, value]) => holds(actual[key], value))
  if (actual === null || actual === undefined) return /^(~|null|)$/i.test(written)
  return typeof actual === 'number' ? actual === Number(written) : String(actual).toLowerCase() === written.toLowerCase()
}

/**
 * @param {any} root
 * @param {Record<string, any>} sections
 */
export async function run(root, sections) {
  await moving?.catch(() => {})
  /** @type {{ ns: string, value: any, base: any, user: any }[]} */
  const known = root.get('settings')?.describe() ?? []
  const renamed = known.filter(({ ns, user }) => user && changed.has(ns) && !Object.hasOwn(sections, ns))
  return Object.entries(sections).map(([name, values]) => {
    const own = known.find(({ ns }) => ns === name)
    const keysIn = (/** @type {any[]} */ ...layers) => Object.keys(typeof values === 'object' ? values : {}).filter((key) => layers.some((layer) => layer && holds(layer[key], values[key])))
    const kept = keysIn(own?.value, ...renamed.map(({ user }) => user))
    return { name, kept, defaults: keysIn(own?.base), exists: Boolean(own), frames: readers.get(name) ?? [], rows: [name] }
  })
}
