// A model server on loopback. It speaks both of the wire formats that hosts use.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'

/** @typedef {{ id: string, name: string, arguments?: unknown }} Call */

const SESSION_HEADER = 'x-deepseek-harness-session-id'
const ANSWER = 'Done.'

/** @type {Map<unknown, (request: any) => Call | undefined>} By session. Any other request gets the answer. */
export const scripts = new Map()

/** @param {Call} [call] */
function chatCompletion(call) {
  const message = call
    ? { role: 'assistant', tool_calls: [{ index: 0, id: call.id, type: 'function', function: { name: call.name, arguments: JSON.stringify(call.arguments ?? {}) } }] }
    : { role: 'assistant', content: ANSWER }
  const ending = { index: 0, finish_reason: call ? 'tool_calls' : 'stop' }
  const usage = { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 }
  const chunks = [{ choices: [{ index: 0, delta: message }] }, { choices: [{ ...ending, delta: {} }], usage }]
  return {
    whole: { choices: [{ ...ending, message }], usage },
    stream: [...chunks.map((chunk) => JSON.stringify(chunk)), '[DONE]'].map((data) => `data: ${data}\n\n`),
  }
}

/**
 * @param {string} model
 * @param {Call} [call]
 */
function messages(model, call) {
  const usage = { input_tokens: 1, output_tokens: 1 }
  const message = { id: 'msg_dshrig', type: 'message', role: 'assistant', model, content: [], usage }
  const ending = { stop_reason: call ? 'tool_use' : 'end_turn' }
  const block = call ? { type: 'tool_use', id: call.id, name: call.name, input: {} } : { type: 'text', text: '' }
  const delta = call ? { type: 'input_json_delta', partial_json: JSON.stringify(call.arguments ?? {}) } : { type: 'text_delta', text: ANSWER }
  const events = [
    { type: 'message_start', message },
    { type: 'content_block_start', index: 0, content_block: block },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: ending, usage },
    { type: 'message_stop' },
  ]
  return {
    whole: { ...message, ...ending, content: [{ type: 'text', text: ANSWER }] },
    stream: events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`),
  }
}

/**
 * @param {import('node:http').IncomingMessage} request
 * @param {import('node:http').ServerResponse} response
 */
async function answer(request, response) {
  const body = /** @type {any} */ (await json(request))
  const call = body.stream ? scripts.get(request.headers[SESSION_HEADER])?.(body) : undefined
  const reply = request.url?.includes('/messages') ? messages(body.model, call) : chatCompletion(call)
  response.writeHead(200, { 'content-type': body.stream ? 'text/event-stream' : 'application/json', connection: 'close' })
  response.end(body.stream ? reply.stream.join('') : JSON.stringify(reply.whole))
}

let origin = ''

export const modelOrigin = () => origin

export async function serveModel() {
  const server = createServer((request, response) => {
    answer(request, response).catch(() => response.writeHead(404, { connection: 'close' }).end())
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
