// Requests to the trial's own web server. Only the path comes from the user, and no redirect is followed.
import { isUtf8 } from 'node:buffer'
import { once } from 'node:events'
import { request } from 'node:http'
import { entryUrl, onRemoteFailure, routeFor } from '../../internals.mjs'
import { faultOf } from '../../trial/probe/origins.mjs'
import { MAX_BYTES, bounded, catchingThrown, digest } from './capture.mjs'

const LOOPBACK = '127.0.0.1'

/** @type {string | undefined} */
let cookie

/** @param {string} route Begins with a slash. */
export const pathOf = (route) => new URL(`http://${LOOPBACK}${route}`)

/** @param {object} [headers] */
export const kindOf = (headers = {}) => (Object.keys(headers).some((name) => name.toLowerCase() === 'upgrade') ? 'socket route' : 'route')

/**
 * @param {number} port
 * @param {URL} url
 * @param {import('node:http').RequestOptions} options
 * @param {string} [body]
 * @returns {Promise<import('node:http').IncomingMessage>}
 */
async function send(port, { pathname, search }, options, body) {
  const outgoing = request({ ...options, host: LOOPBACK, port, path: pathname + search, agent: false })
  // An error after the answer has begun shows in the answer's stream, and must not end the host.
  outgoing.on('error', () => {}).end(body)
  const [response, socket] = await Promise.race([once(outgoing, 'response'), once(outgoing, 'upgrade')])
  socket?.destroy()
  return response
}

/**
 * The cookie that the web UI would have, on hosts that ask for one.
 * @param {any} root
 * @param {number} port
 * @param {AbortSignal} signal
 */
async function signIn(root, port, signal) {
  const url = new URL(entryUrl(root, `http://${LOOPBACK}:${port}`))
  if (!url.search) return ''
  const response = await send(port, url, { signal })
  response.resume()
  return (response.headers['set-cookie'] ?? []).map((line) => line.split(';')[0]).join('; ')
}

/** @param {import('node:http').IncomingMessage} response */
async function readBody(response) {
  const chunks = []
  let size = 0
  // A stream of events never ends.
  for await (const chunk of response.headers.upgrade || response.headers['content-type']?.startsWith('text/event-stream') ? [] : response) {
    chunks.push(chunk)
    if ((size += chunk.length) > MAX_BYTES) break
  }
  response.destroy()
  const body = Buffer.concat(chunks).subarray(0, MAX_BYTES)
  const text = body.toString()
  try {
    return bounded(JSON.parse(text), text)
  } catch {
    return bounded(isUtf8(body) ? text : digest(body), text)
  }
}

/**
 * @param {any} root
 * @param {import('./scenarios.mjs').Call} call
 * @param {AbortSignal} signal
 */
export async function callRoute(root, { target, method, headers, body }, signal) {
  const server = root.get('webServer')
  const { port } = server
  const url = pathOf(target)
  cookie ??= await signIn(root, port, signal)
  const isJson = body !== null && typeof body !== 'string'
  const content = isJson ? JSON.stringify(body) : (body ?? undefined)
  const defaults = {
    origin: `http://${LOOPBACK}:${port}`,
    ...(cookie && { cookie }),
    ...(isJson && { 'content-type': 'application/json' }),
    ...(content && { 'content-length': Buffer.byteLength(String(content)) }),
  }
  /** @type {import('../../trial/probe/origins.mjs').Fault | undefined} The host answers 200 for an RPC method that throws. */
  let remoteError
  const undo = onRemoteFailure(root, (error) => (remoteError = faultOf(error)))
  // The host answers 400 for a handler that throws, which would pass for the plugin's own refusal.
  const { result, thrown } = await catchingThrown(routeFor(server, url.pathname, kindOf(headers) !== 'route'), 'handler', async () => {
    const response = await send(port, url, { method, signal, headers: { ...defaults, ...headers } }, /** @type {string | undefined} */ (content))
    const answer = await readBody(response)
    return { status: response.statusCode, ...answer }
  })
  undo()
  return { ...result, error: thrown ?? remoteError }
}
