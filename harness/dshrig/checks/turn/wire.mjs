// What the fake model says, in each of the wire formats that providers use.

/** @typedef {{ id: string, name: string, arguments?: unknown }} Call */
/** @typedef {{ type: string, body: string }} Reply */
/**
 * @typedef {object} Format
 * @property {(request: any) => number} unanswered How many tool calls in the request have no result there.
 * @property {(request: any, calls: Call[], url: URL) => Reply} reply Only the hosts' own formats get more than one call.
 */

export const MODEL = 'dshrig-model'
const ANSWER = 'Done.'
const CONTEXT = 131_072

/** @param {unknown} value */
export const json = (value) => ({ type: 'application/json', body: JSON.stringify(value) })

/** @param {any[]} events */
function eventStream(events) {
  const lines = events.map((event) => `${event.type ? `event: ${event.type}\n` : ''}data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`)
  return { type: 'text/event-stream', body: lines.join('') }
}

/** @param {Call} call */
const argumentText = (call) => JSON.stringify(call.arguments ?? {})

/**
 * @param {unknown} list
 * @param {(item: any) => unknown} pick
 */
const count = (list, pick) => [list].flat().flatMap((item) => (item && pick(item)) || []).length

/** @param {any} request */
const unansweredInChat = ({ messages }) => count(messages, (one) => one.tool_calls) - count(messages, (one) => one.role === 'tool')

/** @type {Format} */
const CHAT_COMPLETIONS = {
  unanswered: unansweredInChat,
  reply({ model, stream }, calls) {
    const message = calls.length > 0
      ? { role: 'assistant', content: null, tool_calls: calls.map((call, index) => ({ index, id: call.id, type: 'function', function: { name: call.name, arguments: argumentText(call) } })) }
      : { role: 'assistant', content: ANSWER }
    const head = { id: 'chatcmpl-dshrig', object: `chat.completion${stream ? '.chunk' : ''}`, created: 0, model }
    const ending = { index: 0, finish_reason: calls.length > 0 ? 'tool_calls' : 'stop' }
    const usage = { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 }
    if (!stream) return json({ ...head, choices: [{ ...ending, message }], usage })
    return eventStream([{ ...head, choices: [{ index: 0, delta: message }] }, { ...head, choices: [{ ...ending, delta: {} }], usage }, '[DONE]'])
  },
}

/** @type {Format} */
const ANTHROPIC_MESSAGES = {
  unanswered({ messages }) {
    const blocks = [messages].flat().flatMap((one) => one?.content)
    return count(blocks, (one) => one.type === 'tool_use') - count(blocks, (one) => one.type === 'tool_result')
  },
  reply({ model, stream }, calls) {
    const usage = { input_tokens: 1, output_tokens: 1 }
    const message = { id: 'msg_dshrig', type: 'message', role: 'assistant', model, content: [], usage }
    const ending = { stop_reason: calls.length > 0 ? 'tool_use' : 'end_turn' }
    const uses = calls.map((call) => ({ type: 'tool_use', id: call.id, name: call.name, input: call.arguments ?? {} }))
    const content = uses.length > 0 ? uses : [{ type: 'text', text: ANSWER }]
    if (!stream) return json({ ...message, ...ending, content })
    return eventStream([
      { type: 'message_start', message },
      ...content.flatMap((block, index) => [
        { type: 'content_block_start', index, content_block: { ...block, ...(calls[index] ? { input: {} } : { text: '' }) } },
        { type: 'content_block_delta', index, delta: calls[index] ? { type: 'input_json_delta', partial_json: argumentText(calls[index]) } : { type: 'text_delta', text: ANSWER } },
        { type: 'content_block_stop', index },
      ]),
      { type: 'message_delta', delta: ending, usage },
      { type: 'message_stop' },
    ])
  },
}

/** @type {Format} */
const OPENAI_RESPONSES = {
  unanswered: ({ input }) => count(input, (one) => one.type === 'function_call') - count(input, (one) => one.type === 'function_call_output'),
  reply({ model, stream }, [call]) {
    const part = { type: 'output_text', text: ANSWER, annotations: [] }
    const item = call
      ? { type: 'function_call', id: `fc_${call.id}`, call_id: call.id, name: call.name, arguments: argumentText(call), status: 'completed' }
      : { type: 'message', id: 'msg_dshrig', role: 'assistant', content: [part], status: 'completed' }
    const usage = { input_tokens: 1, output_tokens: 1, total_tokens: 2 }
    const response = { id: 'resp_dshrig', object: 'response', created_at: 0, model, status: 'completed', output: [item], usage }
    if (!stream) return json(response)
    const at = { item_id: item.id, output_index: 0, content_index: 0 }
    const filling = call
      ? [{ type: 'function_call_arguments.delta', delta: item.arguments }, { type: 'function_call_arguments.done', name: call.name, arguments: item.arguments }]
      : [{ type: 'content_part.added', part: { ...part, text: '' } }, { type: 'output_text.delta', delta: ANSWER }, { type: 'output_text.done', text: ANSWER }, { type: 'content_part.done', part }]
    return eventStream([
      { type: 'created', response: { ...response, status: 'in_progress', output: [], usage: null } },
      { type: 'output_item.added', output_index: 0, item: { ...item, status: 'in_progress', ...(call ? { arguments: '' } : { content: [] }) } },
      ...filling.map((event) => Object.assign(event, at)),
      { type: 'output_item.done', output_index: 0, item },
      { type: 'completed', response },
    ].map((event, index) => Object.assign(event, { type: `response.${event.type}`, sequence_number: index })))
  },
}

/** @type {Format} */
const GEMINI = {
  unanswered({ contents }) {
    const parts = [contents].flat().flatMap((one) => one?.parts)
    return count(parts, (one) => one.functionCall ?? one.function_call) - count(parts, (one) => one.functionResponse ?? one.function_response)
  },
  reply(_request, [call], { pathname, searchParams }) {
    const part = call ? { functionCall: { id: call.id, name: call.name, args: call.arguments ?? {} } } : { text: ANSWER }
    const whole = {
      candidates: [{ index: 0, content: { role: 'model', parts: [part] }, finishReason: 'STOP' }],
      usageMetadata: { promptTokenCount: 1, candidatesTokenCount: 1, totalTokenCount: 2 },
    }
    if (searchParams.get('alt') === 'sse') return eventStream([whole])
    return json(pathname.includes(':stream') ? [whole] : whole)
  },
}

/** @type {Format} */
const OLLAMA = {
  unanswered: unansweredInChat,
  reply({ model, stream = true }, [call]) {
    const empty = { role: 'assistant', content: '' }
    const message = call ? { ...empty, tool_calls: [{ id: call.id, function: { name: call.name, arguments: call.arguments ?? {} } }] } : { ...empty, content: ANSWER }
    const ending = { model, done: true, done_reason: 'stop', prompt_eval_count: 1, eval_count: 1 }
    if (!stream) return json({ ...ending, message })
    return { type: 'application/x-ndjson', body: [{ model, message, done: false }, { ...ending, message: empty }].map((line) => `${JSON.stringify(line)}\n`).join('') }
  },
}

/** @type {[RegExp, Format][]} */
const BY_PATH = [[/\/messages/, ANTHROPIC_MESSAGES], [/\/responses\/?$/, OPENAI_RESPONSES], [/:(stream)?generateContent$/i, GEMINI], [/\/api\/chat$/, OLLAMA]]

/** @param {URL} url */
export const formatAt = (url) => BY_PATH.find(([path]) => path.test(url.pathname))?.[1] ?? CHAT_COMPLETIONS

/**
 * The answer to a question about models. Several services list theirs at one path, so that list has the keys of each.
 * @param {URL} url
 */
export function catalogueAt({ pathname }) {
  if (pathname.endsWith('/api/tags')) return json({ models: [{ name: MODEL, model: MODEL, size: 1, details: {} }] })
  if (pathname.endsWith('/api/show')) return json({ capabilities: ['completion', 'tools'], details: {}, model_info: { 'dshrig.context_length': CONTEXT } })
  if (!/\/models\/?$/.test(pathname)) return undefined
  const gemini = { name: `models/${MODEL}`, inputTokenLimit: CONTEXT, supportedGenerationMethods: ['generateContent'] }
  return json({ object: 'list', data: [{ id: MODEL, object: 'model', created: 0, owned_by: 'dshrig' }], models: [{ id: MODEL, slug: MODEL, ...gemini }] })
}
