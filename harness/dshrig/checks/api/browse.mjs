// A stage for the empty host: has visit.mjs read the web UI.
import { spawn } from 'node:child_process'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { entryUrl, need } from '../../internals.mjs'
import { ownPorts } from '../../trial/floor/network.mjs'
import { startOwnProgram } from '../../trial/floor/processes.mjs'

const env = { ...process.env }

/** @type {(root: any, settings: { browser: string, playwright: string }) => Promise<object>} */
export async function run(root, settings) {
  const server = need(root.get('webServer'), 'its web server')
  const url = entryUrl(root, `${server.protocol ?? 'http:'}//127.0.0.1:${server.port}`)
  const child = startOwnProgram(() => spawn(process.execPath, [fileURLToPath(new URL('visit.mjs', import.meta.url))], { env, windowsHide: true }))
  child.stdin.end(JSON.stringify({ ...settings, url, workspace: process.cwd(), ports: ownPorts() }))
  const [answer, complaint] = await Promise.all([text(child.stdout), text(child.stderr)])
  return answer ? JSON.parse(answer) : { failure: `the browser's driver died: ${complaint.trim().slice(-300)}` }
}
