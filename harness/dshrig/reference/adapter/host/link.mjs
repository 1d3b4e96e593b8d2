// Requests in both directions between this host and the server. `../link.py` is the other end.
import { AsyncLocalStorage } from 'node:async_hooks'
import { Socket } from 'node:net'
import { createInterface } from 'node:readline'
import { codeOf, failure, messageOf } from './failures.mjs'

/** @typedef {{ id: number, controller: AbortController }} Request */
/** @typedef {(params: any, signal: AbortSignal, id: number) => unknown} Handler */

// JSON.stringify escapes only the halves of a pair that stand alone, and UTF-8 cannot carry those.
const BACKSLASH_OR_HALF = /\\\\|\\ud[89a-f][0-9a-f]{2}/g

/** What the client can do for the plugin. Nothing, until it has said so. */
export const client = { sampling: false, elicitation: false, hostServices: false }

const output = new Socket({ fd: 4, readable: false }).on('error', () => {})
/** @type {AsyncLocalStorage<Request>} */
const origin = new AsyncLocalStorage()
/** @type {Map<number, { controller: AbortController, done: Promise<void> }>} */
const running = new Map()
/** @type {Map<number, PromiseWithResolvers<any>>} */
const waiting = new Map()
const closing = new AbortController()
let lastId = 0

/** @param {object} message */
export function send(message) {
  const text = JSON.stringify(message).replace(BACKSLASH_OR_HALF, (found) => (found.length > 2 ? '\ufffd' : found))
  output.write(`${text}\n`)
}

/**
 * Aborts with the request that the caller works for, at shutdown, and with the caller's own signal.
 * @param {AbortSignal} [own]
 */
export function abortSignal(own) {
  return AbortSignal.any([own, origin.getStore()?.controller.signal, closing.signal].filter((signal) => !!signal))
}

/**
 * @param {string} method
 * @param {object} params
 * @param {AbortSignal} [own]
 * @param {string} [abortCode]
 */
export async function askClient(method, params, own, abortCode = 'ABORTED') {
  const [id, signal, answer] = [++lastId, abortSignal(own), Promise.withResolvers()]
  const aborted = () => failure(abortCode, `${method} was cancelled`)
  if (signal.aborted) throw aborted()
  const withdraw = () => {
    send({ method: 'cancel', params: { id } })
    answer.reject(aborted())
  }
  send({ id, method, params, call: origin.getStore()?.id })
  waiting.set(id, answer)
  signal.addEventListener('abort', withdraw)
  try {
    return /** @type {any} */ (await answer.promise)
  } finally {
    waiting.delete(id)
    signal.removeEventListener('abort', withdraw)
  }
}

/**
 * @param {Handler} handler
 * @param {any} params
 * @param {Request} request
 */
async function respond(handler, params, request) {
  const { id, controller } = request
  try {
    send({ id, result: await origin.run(request, handler, params, controller.signal, id) })
  } catch (error) {
    send({ id, error: { code: codeOf(error) ?? 'PLUGIN_ERROR', message: messageOf(error) } })
  }
}

/**
 * Resolves at the end of the input, when every request has been aborted, to their unfinished work.
 * @param {Record<string, Handler>} handlers
 * @returns {Promise<Promise<void>[]>}
 */
export function listen(handlers) {
  const lines = createInterface({ input: new Socket({ fd: 3, writable: false }) })
  lines.on('line', (line) => {
    const { id, method, params, result, error } = JSON.parse(line)
    Object.assign(client, params?.client)
    if (method === 'cancel') running.get(params.id)?.controller.abort()
    else if (method && id === undefined) handlers[method]?.(params, closing.signal, 0)
    else if (method) {
      const controller = new AbortController()
      const done = respond(handlers[method], params, { id, controller }).finally(() => running.delete(id))
      running.set(id, { controller, done })
    } else if (error) waiting.get(id)?.reject(failure(error.code, error.message))
    else waiting.get(id)?.resolve(result)
  })
  return new Promise((resolve) => {
    const end = () => {
      closing.abort()
      for (const { controller } of running.values()) controller.abort()
      resolve([...running.values()].map(({ done }) => done))
    }
    lines.on('close', end).on('error', end)
  })
}
