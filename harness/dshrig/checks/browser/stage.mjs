// Runs in the host. The browser is driven from a child process, out of reach of what plugins patch here.
import { spawn } from 'node:child_process'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { entryUrl } from '../../internals.mjs'
import { kernelOwnsPorts, ownPorts } from '../../trial/floor/network.mjs'
import { startOwnProgram } from '../../trial/floor/processes.mjs'
import { noteHindrance, noteUnattributed } from '../../trial/probe/company.mjs'
import { settings as probe } from '../../trial/probe/settings.mjs'
import { scripts } from '../trace/stage.mjs'

// Taken before any plugin can change it.
const workspace = process.cwd()

/** @type {import('node:child_process').ChildProcessWithoutNullStreams} */
let child
/** @type {Promise<unknown>} */
let closed
/** @type {Map<string, string>} */
const conversations = new Map()

/** @param {'ref' | 'unref'} method Until its turn, the driver must not look like work that the host has left to do. */
function hold(method) {
  for (const part of /** @type {any[]} */ ([child, ...child.stdio])) part?.[method]()
}

/** @param {{ browser: string, playwright: string, bundles: Record<string, string> }} settings The browser starts while the host does. */
export function preload({ browser, playwright, bundles }) {
  const { profile, compileCache, stallMs, patientWith } = probe
  const traced = Object.fromEntries(scripts.filter(({ isServed }) => isServed).map(({ path, recorder }) => [path, recorder]))
  /** @type {import('./visit.mjs').Outfit} */
  const outfit = { browser, playwright, bundles, traced, profile, compileCache, stallMs, patientWith, sharesLoopback: !kernelOwnsPorts() }
  const driver = fileURLToPath(new URL('visit.mjs', import.meta.url))
  child = startOwnProgram(() => spawn(process.execPath, [driver, JSON.stringify(outfit)], { windowsHide: true }))
  closed = new Promise((resolve) => child.on('close', resolve).on('error', resolve))
  // A driver that has died says why on stderr.
  child.stdin.on('error', () => {})
  hold('unref')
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
  const origin = `${server.protocol ?? 'http:'}//127.0.0.1:${server.port}`
  const url = entryUrl(root, origin)
  /** @type {import('./visit.mjs').Order} */
  const order = { url, workspace, confined, conversations: [...conversations], ports: ownPorts() }
  hold('ref')
  child.stdin.end(JSON.stringify(order))
  const [answer, complaint] = await Promise.all([text(child.stdout), text(child.stderr), closed])
  const secrets = [...new URL(url).searchParams.values()]
  const clean = (/** @type {unknown} */ _key, /** @type {unknown} */ value) =>
    typeof value === 'string' ? secrets.reduce((rest, secret) => rest.replaceAll(secret, '<token>'), value.replaceAll(origin, '')) : value
  if (!answer) return { failure: clean('', `the browser's driver died: ${complaint.trim().slice(-300)}`) }
  const { hindrances = [], unattributed = 0, ...seen } = JSON.parse(answer, clean)
  for (const one of hindrances) noteHindrance(one)
  noteUnattributed(unattributed)
  return seen
}
