// ctx.llm, as MCP sampling.
import { failure, note } from './failures.mjs'
import { askClient, client } from './link.mjs'

const DEFAULT_MAX_TOKENS = 4096

/** @param {any} root */
export function llmService(root) {
  return { stream: (/** @type {any} */ options) => root.waterfall('llm/stream', options, () => sample(options)) }
}

/** @param {any} content */
function textOf(content) {
  const texts = [content].flat().map((block) => {
    if (block?.type === 'text' && typeof block.text === 'string') return block.text
    throw failure('NON_TEXT_CONTENT', `sampling carries only text blocks, not ${block?.type ?? typeof block}`)
  })
  return texts.join('\n')
}

/** @param {any} options */
function samplingParams({ messages, system, maxTokens, temperature, stop }) {
  const instructions = system ? [system] : []
  const turns = []
  for (const { role, content } of Array.isArray(messages) ? messages : []) {
    if (role === 'system') instructions.push(textOf(content))
    else if (role === 'user' || role === 'assistant') turns.push({ role, content: { type: 'text', text: textOf(content) } })
    else throw failure('BAD_REQUEST', `sampling has no role ${role}`)
  }
  if (turns.length === 0) throw failure('BAD_REQUEST', 'sampling needs a user or assistant message')
  return {
    messages: turns,
    systemPrompt: instructions.join('\n\n') || undefined,
    maxTokens: Number.isFinite(maxTokens) && maxTokens >= 1 ? Math.floor(maxTokens) : DEFAULT_MAX_TOKENS,
    temperature,
    stopSequences: stop?.length ? stop : undefined,
  }
}

/** @param {any} options */
async function* sample(options) {
  if (!client.sampling) throw failure('NO_SAMPLING', 'ctx.llm needs sampling, which the MCP client has not offered')
  if (options.tools?.length) throw failure('TOOLS_IN_SAMPLING', 'ctx.llm.stream() cannot offer tools to the model here')
  if (options.provider || options.model) note("The MCP client chooses the model, so the plugin's provider and model are not used.")
  const params = samplingParams(options)
  const answer = await askClient('sampling/createMessage', params, options.signal)
  const whole = textOf(answer.content)
  // Some clients take no notice of stop sequences.
  const stops = (params.stopSequences ?? []).filter((/** @type {string} */ stop) => stop && whole.includes(stop))
  const text = whole.slice(0, Math.min(whole.length, ...stops.map((/** @type {string} */ stop) => whole.indexOf(stop))))
  yield { type: 'block-start', index: 0, blockType: 'text' }
  if (text) yield { type: 'text-delta', index: 0, text }
  yield { type: 'block-end', index: 0, block: { type: 'text', text } }
  yield { type: 'finish', reason: { kind: answer.stopReason === 'maxTokens' && text === whole ? 'max-tokens' : 'stop' } }
}
