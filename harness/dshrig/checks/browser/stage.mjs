// The stage: has visit.mjs open the web UI, and use what the plugins have put there.
import { kernelOwnsPorts } from '../../trial/floor/network.mjs'
import { noteHindrance, noteUnattributed } from '../../trial/probe/company.mjs'
import { settings as probe } from '../../trial/probe/settings.mjs'
import { scripts } from '../trace/stage.mjs'
import { startDriver } from './driver.mjs'

/** @type {ReturnType<typeof startDriver>} */
let visit
/** @type {Map<string, string>} */
const conversations = new Map()

/** @param {{ browser: string, playwright: string, bundles: Record<string, string> }} settings The browser starts while the host does. */
export function preload({ browser, playwright, bundles }) {
  const { profile, compileCache, stallMs, patientWith } = probe
  const traced = Object.fromEntries(scripts.filter(({ isServed }) => isServed).map(({ path, recorder }) => [path, recorder]))
  /** @type {import('./visit.mjs').Outfit} */
  const outfit = { browser, playwright, bundles, traced, profile, compileCache, stallMs, patientWith, sharesLoopback: !kernelOwnsPorts() }
  visit = startDriver(new URL('visit.mjs', import.meta.url), JSON.stringify(outfit))
}

/** @param {any} root The view of a tool call or a command shows only where an earlier stage has made one. */
export function prepare(root) {
  root.on('session/event', (/** @type {any} */ session, /** @type {any} */ { type, data }) => {
    for (const key of [type, data?.name]) if (typeof key === 'string') conversations.set(key, session.id)
  }, { global: true })
}

/**
 * @param {any} root
 * @param {{ confined: boolean }} settings
 */
export async function run(root, { confined }) {
  const server = root.get('webServer')
  if (!server) return { failure: 'the host has no web server' }
  const { hindrances = [], unattributed = 0, ...seen } = await visit(root, server, { confined, conversations: [...conversations] })
  for (const one of hindrances) noteHindrance(one)
  noteUnattributed(unattributed)
  return seen
}
