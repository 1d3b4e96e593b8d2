// Runs in the host. The browser is driven from a child process, out of reach of what plugins patch here.
import { spawn } from 'node:child_process'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { entryUrl } from '../../internals.mjs'
import { ownPorts } from '../../trial/floor/network.mjs'
import { startOwnProgram } from '../../trial/floor/processes.mjs'
import { noteHindrance, noteUnattributed } from '../../trial/probe/company.mjs'
import { settings as probe } from '../../trial/probe/settings.mjs'

// Taken before any plugin can change them.
const env = { ...process.env }
const workspace = process.cwd()

/**
 * @param {any} root
 * @param {{ browser: string, playwright: string, bundles: Record<string, string>, confined: boolean }} settings
 */
export async function run(root, settings) {
  const server = root.get('webServer')
  if (!server) return { failure: 'the host has no web server' }
  const origin = `${server.protocol ?? 'http:'}//127.0.0.1:${server.port}`
  const url = entryUrl(root, origin)
  /** @type {import('./visit.mjs').Order} */
  const order = { ...settings, url, workspace, profile: probe.profile, stallMs: probe.stallMs, patient: probe.patientWith.length > 0, ports: ownPorts() }
  const child = startOwnProgram(() => spawn(process.execPath, [fileURLToPath(new URL('visit.mjs', import.meta.url))], { env, windowsHide: true }))
  child.stdin.end(JSON.stringify(order))
  const [answer, complaint] = await Promise.all([text(child.stdout), text(child.stderr), new Promise((resolve) => child.on('close', resolve))])
  const secrets = [...new URL(url).searchParams.values()]
  const clean = (/** @type {unknown} */ _key, /** @type {unknown} */ value) =>
    typeof value === 'string' ? secrets.reduce((rest, secret) => rest.replaceAll(secret, '<token>'), value.replaceAll(origin, '')) : value
  if (!answer) return { failure: clean('', `the browser's driver died: ${complaint.trim().slice(-300)}`) }
  const { hindrances = [], unattributed = 0, ...seen } = JSON.parse(answer, clean)
  for (const one of hindrances) noteHindrance(one)
  noteUnattributed(unattributed)
  return seen
}
