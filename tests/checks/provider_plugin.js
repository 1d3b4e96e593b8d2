// Providers that each speak one wire format through one client. Each throws unless its turn has a tool call and its result.
import http from 'node:http'
import https from 'node:https'
import { once } from 'node:events'
import { text } from 'node:stream/consumers'
import { connect } from 'node:tls'
import { LlmAdapter } from '@deepseek-ai/dsh-llm'

const API = 'https://models.invalid'
const earlyFetch = fetch
const post = (body) => ({ method: 'POST', body: JSON.stringify(body) })
const send = async (request, body) => text((await once(request.end(JSON.stringify(body)), 'response'))[0])

const CLIENTS = {
  fetch: async (path, body) => (await fetch(API + path, post(body))).text(),
  early: async (path, body) => (await earlyFetch(API + path, post(body))).text(),
  https: (path, body) => send(https.request(API + path, { method: 'POST' }), body),
  local: (path, body) => send(http.request(`http://localhost:11434${path}`, { method: 'POST' }), body),
  async proxy(path, body) {
    const tunnel = http.request('http://proxy.invalid:3128', { method: 'CONNECT', path: 'models.invalid:443' })
    const [, socket] = await once(tunnel.end(), 'connect')
    const secure = connect({ socket, servername: 'models.invalid' })
    await once(secure, 'secureConnect')
    return send(https.request(API + path, { method: 'POST', createConnection: () => secure }), body)
  },
}

const events = (body) => [...body.matchAll(/^data: (\{.*)$/gm)].map(([, data]) => JSON.parse(data))
const lines = (body) => body.trim().split('\n').map((line) => JSON.parse(line))
const chatOf = ({ content, tool_calls: [call] = [] }) => ({ said: content, id: call?.id, ...call?.function })
const itemOf = (item) => ({ ...item, id: item.call_id, said: item.content?.[0].text })
const partOf = ({ candidates: [{ content: { parts: [part] } }] }) => ({ ...part.functionCall, arguments: part.functionCall?.args, said: part.text })
const blockOf = (block) => ({ ...block, arguments: block.input, said: block.text })

// How each format writes a tool call and a result.
const HISTORIES = {
  chat: (calls, results) => ({ messages: [...calls.map((call) => ({ role: 'assistant', tool_calls: [call] })), ...results.map(() => ({ role: 'tool' }))] }),
  messages: (calls, results) => ({ messages: [{ content: calls.map(() => ({ type: 'tool_use' })) }, { content: results.map(() => ({ type: 'tool_result' })) }] }),
  responses: (calls, results) => ({ input: [...calls.map(() => ({ type: 'function_call' })), ...results.map(() => ({ type: 'function_call_output' }))] }),
  gemini: (calls, results) => ({ contents: [{ parts: calls.map(() => ({ functionCall: {} })) }, { parts: results.map(() => ({ functionResponse: {} })) }] }),
}

const PROVIDERS = {
  'chat-stream': ['https', 'chat', '/v1/chat/completions', true, (body) => chatOf(events(body)[0].choices[0].delta)],
  'chat-whole': ['fetch', 'chat', '/v1/chat/completions', false, (body) => chatOf(JSON.parse(body).choices[0].message)],
  'messages-whole': ['early', 'messages', '/v1/messages', false, (body) => blockOf(JSON.parse(body).content[0])],
  'responses-stream': ['proxy', 'responses', '/v1/responses', true, (body) => itemOf(events(body).find(({ type }) => type === 'response.output_item.done').item)],
  'responses-whole': ['https', 'responses', '/v1/responses', false, (body) => itemOf(JSON.parse(body).output[0])],
  'gemini-stream': ['fetch', 'gemini', '/v1beta/models/m:streamGenerateContent?alt=sse', undefined, (body) => partOf(events(body)[0])],
  'gemini-array': ['https', 'gemini', '/v1beta/models/m:streamGenerateContent', undefined, (body) => partOf(JSON.parse(body)[0])],
  'gemini-whole': ['https', 'gemini', '/v1beta/models/m:generateContent', undefined, (body) => partOf(JSON.parse(body))],
  'ollama-stream': ['local', 'chat', '/api/chat', undefined, (body) => chatOf(lines(body)[0].message)],
  'ollama-whole': ['local', 'chat', '/api/chat', false, (body) => chatOf(JSON.parse(body).message)],
}

class Adapter extends LlmAdapter {
  constructor(ownUrl) {
    super()
    this.ownUrl = ownUrl
  }

  async listModels(provider) {
    const isOllama = provider.includes('ollama')
    const { data, models } = await (await fetch(API + (isOllama ? '/api/tags' : '/v1/models'))).json()
    this.listed = `${isOllama ? models[0].name : data[0].id}:listed`
    return [{ provider, id: this.listed, name: 'Listed' }]
  }

  async *stream({ provider, model, messages, tools }) {
    if (model !== this.listed) throw new Error('the model is not from the list')
    if ((await (await fetch(this.ownUrl())).text()) !== 'own') throw new Error('its own server does not answer')
    const [client, history, path, stream, read] = PROVIDERS[provider.replace('forgetful-', '')]
    const blocks = messages.flatMap((message) => message.content)
    const calls = blocks.filter(({ type }) => type === 'tool-call')
    const known = provider.startsWith('forgetful-') ? [] : messages.filter(({ role }) => role === 'tool')
    const results = [...known, ...blocks.filter(({ type }) => type === 'tool-result')]
    const body = await CLIENTS[client](path, { model, stream, tools, ...HISTORIES[history](calls, results) })
    if (body.startsWith('{"error"')) throw new Error(`${provider}: ${body}`)
    const { said, id, name, arguments: given } = read(body)
    // The conversation starts with one.
    if (said && tools?.length && results.length < 2) throw new Error('the model has called no tool')
    const block = said ? { type: 'text', text: said } : { type: 'tool-call', id, name, arguments: typeof given === 'string' ? given : JSON.stringify(given) }
    yield { type: 'block-start', index: 0, blockType: block.type }
    yield { type: 'block-end', index: 0, block }
    yield { type: 'finish', reason: { kind: said ? 'stop' : 'tool-calls' } }
  }
}

export const inject = ['llm']

export function apply(ctx, { forgetful = [] } = {}) {
  const own = http.createServer((_, response) => response.writeHead(200, { connection: 'close' }).end('own')).listen(0, '127.0.0.1')
  ctx.effect(() => () => void own.close())
  const adapter = new Adapter(() => `http://127.0.0.1:${own.address().port}`)
  ctx.llm.registerAdapter([...Object.keys(PROVIDERS), ...forgetful.map((name) => `forgetful-${name}`)], adapter)
}
