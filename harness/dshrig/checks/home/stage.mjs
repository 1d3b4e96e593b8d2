// The stage: which of the user's settings are in force, under whichever name the host now keeps them.
import { aroundIfThere, onService, onSettingsImport } from '../../internals.mjs'
import { callers } from '../../trial/probe/origins.mjs'

/** @type {Promise<unknown> | undefined} */
let moving
/** @type {Map<string, import('../../trial/probe/origins.mjs').Frame[]>} */
const readers = new Map()

/** @param {any} root */
export function prepare(root) {
  onService(root, (name, service) => {
    if (name !== 'settings' || !service) return
    onSettingsImport(service, (moved) => (moving = moved))
    aroundIfThere(service, 'register', (proceed, [section]) => (readers.set(String(section), callers()), proceed()))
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
  /** @type {{ ns: string, value: any, user: any }[]} */
  const known = root.get('settings')?.describe() ?? []
  const renamed = known.filter(({ ns, user }) => user && !Object.hasOwn(sections, ns))
  return Object.entries(sections).map(([name, values]) => {
    const layers = [known.find(({ ns }) => ns === name)?.value, ...renamed.map(({ user }) => user)].filter(Boolean)
    const kept = Object.entries(typeof values === 'object' ? values : {}).filter(([key, value]) => layers.some((layer) => holds(layer[key], value)))
    return { name, kept: kept.map(([key]) => key), frames: readers.get(name) ?? [], rows: [name] }
  })
}
