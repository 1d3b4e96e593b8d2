// A model server on loopback.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { json as readJson } from 'node:stream/consumers'
import { noteOwnPorts } from './diversion.mjs'
import { catalogueAt, formatAt, json } from './wire.mjs'

/** @typedef {import('./wire.mjs').Call} Call */

const SESSION_HEADER = 'x-deepseek-harness-session-id'
const UNANSWERED = { error: { type: 'invalid_request_error', message: 'The request has a tool call without its result.' } }
const NO_CREDIT = { error: { type: 'unknown_error', code: 'invalid_request_error', message: 'Insufficient Balance' } }

/**
 * By session, or under `undefined` while a plugin's provider has the turn. Any other request gets the answer.
 * @type {Map<unknown, (request: any) => Call[] | 'no-credit'>}
 */
export const scripts = new Map()

/**
 * @param {import('node:http').IncomingMessage} request
 * @returns {Promise<[status: number, import('./wire.mjs').Reply]>}
 */
async function answer(request) {
  const url = new URL(String(request.url), origin)
  const catalogue = catalogueAt(url)
  if (catalogue) return [200, catalogue]
  const [body, format, providerScript] = [await readJson(request), formatAt(url), scripts.get(undefined)]
  // As real services do. It is how a provider shows that it no longer knows a tool's result when it sees one.
  if (providerScript && format.unanswered(body) > 0) return [400, json(UNANSWERED)]
  const script = providerScript ?? scripts.get(request.headers[SESSION_HEADER])
  const calls = script?.(body) ?? []
  return calls === 'no-credit' ? [402, json(NO_CREDIT)] : [200, format.reply(body, calls, url)]
}

let origin = ''

export const modelOrigin = () => origin

export async function serveModel() {
  noteOwnPorts()
  const server = createServer((request, response) => {
    answer(request).then(
      ([status, { type, body }]) => response.writeHead(status, { 'content-type': type, connection: 'close' }).end(body),
      () => response.writeHead(404, { connection: 'close' }).end(),
    )
  })
  // It is also the proxy that a provider may be set to use, and the far end of each tunnel.
  server.on('connect', (_request, socket) => {
    socket.write('HTTP/1.1 200 Connection Established\r\n\r\n')
    server.emit('connection', socket)
  })
  await once(server.listen(0, '127.0.0.1').unref(), 'listening')
  origin = `http://127.0.0.1:${/** @type {import('node:net').AddressInfo} */ (server.address()).port}`
  process.env.DEEPSEEK_BASE_URL = origin
  // An endpoint that the profile sets outranks the variable, and must not get the turn.
  const { fetch } = globalThis
  globalThis.fetch = (input, init) => {
    const isTurn = scripts.has(Reflect.get(init?.headers ?? {}, SESSION_HEADER) ?? null)
    return fetch(isTurn ? origin + new URL(String(input)).pathname : input, init)
  }
}
