// JSON-RPC on stdio.
import { AsyncLocalStorage } from 'node:async_hooks'
import { createInterface } from 'node:readline'
import { has } from './faults.mjs'

/** @type {AsyncLocalStorage<AbortSignal>} The signal of the tool call that is running. */
export const callSignal = new AsyncLocalStorage()
/** @type {{ capabilities: any }} */
export const client = { capabilities: {} }

/** @type {Map<number, PromiseWithResolvers<any>>} */
const pending = new Map()
let lastId = 0

/** @param {object} message */
const post = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }))

/**
 * @param {string} method
 * @param {object} params
 * @returns {Promise<any>}
 */
export function request(method, params, isCancellable = true) {
  const answer = Promise.withResolvers()
  pending.set(++lastId, answer)
  if (isCancellable) callSignal.getStore()?.addEventListener('abort', () => answer.reject(new Error('cancelled')))
  post({ id: lastId, method, params })
  return answer.promise
}

/**
 * @param {Record<string, (params: any, id: number) => unknown>} methods
 * @param {() => unknown} onEnd
 */
export function listen(methods, onEnd) {
  /** @param {any} message */
  async function take({ id, method, params, result, error }) {
    if (!method) return error ? pending.get(id)?.reject(new Error(error.message)) : pending.get(id)?.resolve(result)
    if (id === undefined) return methods[method]?.(params, id)
    try {
      return post({ id, result: await methods[method](params, id) })
    } catch (thrown) {
      return post({ id, error: { code: -32603, message: String(thrown) } })
    }
  }
  // readline would also end a line at U+2028, which JSON leaves as it is.
  const separator = has('splits-at-separator') ? '\n' : '\\u2028'
  const escaped = process.stdin.setEncoding('utf8').map((text) => text.replaceAll('\u2028', separator))
  createInterface({ input: escaped })
    .on('line', (line) => void take(JSON.parse(line)))
    .on('close', onEnd)
}
