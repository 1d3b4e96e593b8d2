// Runs in the host. The browser is driven from a child process, out of reach of what plugins patch here.
import { spawn } from 'node:child_process'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { entryUrl } from '../../internals.mjs'
import { ownPorts } from '../../trial/floor/network.mjs'
import { startOwnProgram } from '../../trial/floor/processes.mjs'

/**
 * Call it before any code of the host runs, which may change the environment and the working folder.
 * @param {URL} script It reads one order from stdin, and writes its answer to stdout.
 * @param {string[]} args
 * @returns {(root: any, server: any, order: object) => Promise<any>} Sends it to the web UI of that server.
 */
export function startDriver(script, ...args) {
  const workspace = process.cwd()
  const child = startOwnProgram(() => spawn(process.execPath, [fileURLToPath(script), ...args], { windowsHide: true }))
  const closed = new Promise((resolve) => child.on('close', resolve).on('error', resolve))
  // A driver that has died says why on stderr.
  child.stdin.on('error', () => {})
  /** @type {any[]} Until its turn, the driver must not look like work that the host has left to do. */
  const handles = [child, ...child.stdio]
  for (const handle of handles) handle?.unref()

  return async (root, server, order) => {
    const origin = `${server.protocol ?? 'http:'}//127.0.0.1:${server.port}`
    const url = entryUrl(root, origin)
    for (const handle of handles) handle?.ref()
    child.stdin.end(JSON.stringify({ ...order, url, workspace, ports: ownPorts() }))
    const [answer, complaint] = await Promise.all([text(child.stdout), text(child.stderr), closed])
    const secrets = [...new URL(url).searchParams.values()]
    const clean = (/** @type {unknown} */ _key, /** @type {unknown} */ value) =>
      typeof value === 'string' ? secrets.reduce((rest, secret) => rest.replaceAll(secret, '<token>'), value.replaceAll(origin, '')) : value
    return answer ? JSON.parse(answer, clean) : { failure: clean('', `the browser's driver died: ${complaint.trim().slice(-300)}`) }
  }
}
