// Each port that plugin code listens on in the host's process. Nothing else is ever addressed, and no redirect is followed.
import { once } from 'node:events'
import http from 'node:http'
import net from 'node:net'
import { entryUrl } from '../../internals.mjs'
import { directCallers } from '../../trial/probe/origins.mjs'
import { spy } from '../../trial/probe/spy.mjs'
import { MAX_BYTES } from '../scenarios/capture.mjs'
import { attempt, inPackage } from './attempt.mjs'
import { HANDSHAKE, addressesGiven, pathsOf } from './routes.mjs'
import { isExcluded } from './waivers.mjs'

/** @typedef {{ host: string, port: number, isSecure?: boolean }} Address */
/** @typedef {import('./attempt.mjs').Result} Result */

const LOOPBACK = '127.0.0.1'
const UNAUTHORIZED = 401

/** @type {Map<any, { frames: import('./attempt.mjs').Surface['frames'], isOnlyV6: boolean }>} Those that have yet to be used. */
const unused = new Map()
/** @type {Map<string, number>} */
const countByLine = new Map()

// A stage's modules are imported before any code of the host runs.
spy(net.Server.prototype, 'listen', (server, [options]) => {
  const frames = directCallers()
  if (frames.length > 0) unused.set(server, { frames, isOnlyV6: Boolean(options?.ipv6Only) })
})

/**
 * By the plugin's line, past any library: the port may differ from trial to trial.
 * @param {import('./attempt.mjs').Surface['frames']} frames
 */
function surfaceAt(frames) {
  const packageOf = (/** @type {number} */ index) => frames.at(index)?.path.slice(0, -inPackage(frames.at(index)?.path ?? '').length)
  const own = frames.filter((_, index) => packageOf(index) === packageOf(-1))
  const line = `${inPackage(own[0].path)}:${own[0].line}`
  const count = (countByLine.get(packageOf(-1) + line) ?? 0) + 1
  countByLine.set(packageOf(-1) + line, count)
  return { kind: 'server', name: count > 1 ? `${line} (${count})` : line, frames: own }
}

/**
 * @param {Address} address
 * @param {string} path
 * @param {AbortSignal} signal
 */
async function get({ host, port, isSecure }, path, signal, headers = {}) {
  const { request } = isSecure ? await import('node:https') : http
  // Its certificate is of its own making.
  const outgoing = request({ host, port, path, headers, signal, agent: false, rejectUnauthorized: false })
  outgoing.on('error', () => {}).end()
  const [response, socket] = await Promise.race([once(outgoing, 'response'), once(outgoing, 'upgrade')])
  let text = ''
  // A stream of events never ends.
  for await (const chunk of socket || response.headers['content-type']?.startsWith('text/event-stream') ? [] : response) {
    if ((text += chunk).length > MAX_BYTES) break
  }
  ;(socket ?? response).destroy()
  const cookie = (response.headers['set-cookie'] ?? []).map((/** @type {string} */ line) => line.split(';')[0]).join('; ')
  return { status: Number(response.statusCode), text, cookie }
}

/**
 * A proxy hands on the host's own answers, which differ between hosts through no fault of the plugin.
 * @param {any} root
 * @param {Address} address
 * @param {{ path: string, headers?: object }} given
 * @param {AbortSignal} signal
 * @returns {Promise<Result>}
 */
async function ask(root, address, { path, headers }, signal) {
  const { status, text } = await get(address, path, signal, headers)
  if (status < 400) return { outcome: 'worked', text }
  const refusal = { outcome: status >= 500 ? 'failed' : 'declined', text: `status ${status}: ${text}` }
  const host = { host: LOOPBACK, port: root.get('webServer')?.port }
  if (!host.port) return refusal
  if (path !== '/') {
    const hosts = await get(host, path, signal)
    return hosts.status === status && hosts.text === text ? { outcome: 'untried' } : refusal
  }
  const login = new URL(entryUrl(root, `http://${LOOPBACK}:${host.port}`)).search
  if (status !== UNAUTHORIZED || !login) return refusal
  const { cookie } = await get(address, `/${login}`, signal)
  if ((await get(address, path, signal, { ...headers, ...(cookie && { cookie }) })).status >= 400) return refusal
  const given = [...addressesGiven].flatMap((one) => URL.parse(one) ?? []).filter(({ port }) => Number(port) === address.port)
  // It has an address of its own that signs a user in.
  if (given.some(({ pathname, search, hash }) => pathname + search + hash !== '/')) return { outcome: 'worked' }
  return { ...(given.length > 0 ? refusal : { outcome: 'worked' }), code: 'NEEDS_LOGIN' }
}

/**
 * Made-up bytes mean nothing in another protocol, so such a server only gets a connection.
 * @param {net.Server} server
 * @param {Address} address
 * @returns {Promise<Result>}
 */
async function connect(server, { host, port }) {
  // First, since its own listener may throw. Both have run before this goes on.
  const accepted = new Promise((resolve) => server.prependOnceListener('connection', resolve))
  const socket = net.connect({ host, port }).on('error', () => {}).resume().unref()
  const [peer] = await Promise.all([accepted, once(socket, 'connect')])
  // From its side, so that it meets no reset and its disposal waits for nobody.
  peer.destroy()
  return { outcome: 'worked' }
}

/**
 * @param {any} root
 * @param {any} server
 * @param {Address} address
 * @param {import('./attempt.mjs').Surface} surface
 * @returns {AsyncIterable<Result>}
 */
async function* useServer(root, server, address, surface) {
  const hears = (/** @type {string} */ event) => 'httpAllowHalfOpen' in server && server.listenerCount(event) > 0
  const paths = hears('request') ? pathsOf({ ...surface, name: '/*' }) : ['/']
  for (const path of paths.filter((one) => !isExcluded(one))) {
    const given = hears('request') ? { path } : hears('upgrade') ? { path, headers: HANDSHAKE } : undefined
    const result = await attempt(root, (signal) => (given ? ask(root, address, given, signal) : connect(server, address)))
    if (result.outcome !== 'untried') yield { ...result, given }
    // One that waits for a single answer closes, and one that is silent once would be so for each path.
    if (!server.listening || result.outcome === 'slow') return
  }
}

/** @returns {(import('./attempt.mjs').Surface & { server: any, address: Address })[]} Those that listen, and that no earlier call has given. */
export function newServers() {
  return [...unused].flatMap(([server, { frames, isOnlyV6 }]) => {
    const { address, port } = server.address() ?? {}
    const host = address === '0.0.0.0' ? LOOPBACK : address === '::' ? (isOnlyV6 ? '::1' : LOOPBACK) : address
    if (!server.listening || !/^(127\.|::1$)/.test(host)) return []
    unused.delete(server)
    return { ...surfaceAt(frames), server, address: { host, port, isSecure: 'setSecureContext' in server } }
  })
}

/** @type {import('./attempt.mjs').Driver} */
export async function* useServers(root, servers) {
  for (const surface of /** @type {ReturnType<typeof newServers>} */ (servers)) {
    for await (const result of useServer(root, surface.server, surface.address, surface)) yield [surface, result]
  }
}
