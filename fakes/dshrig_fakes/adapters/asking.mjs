// The services that ask the client's model and its user.
import { fail, has } from './faults.mjs'
import { client, request } from './wire.mjs'

const LIMIT = 16

/** @param {string} capability */
function needs(capability) {
  if (!client.capabilities[capability] && !has('ignores-capabilities')) fail('NOT_OFFERED')
}

/** @param {any} block */
function textOf(block) {
  return block.type === 'text' || has('drops-images') ? (block.text ?? '') : fail('NOT_TEXT')
}

export const llm = {
  /** @param {any} options */
  async *stream({ messages, system, maxTokens = 1000, stop, tools }) {
    needs('sampling')
    if (tools && !has('drops-sampling-tools')) fail('NO_TOOLS')
    const params = {
      messages: messages.map((/** @type {any} */ { role, content }) => ({
        role,
        content: { type: 'text', text: content.map(textOf).join('\n') },
      })),
      systemPrompt: has('drops-system-text') ? undefined : system,
      stopSequences: has('drops-stop') ? undefined : stop,
      maxTokens,
    }
    const answer = await request('sampling/createMessage', params, !has('waits-for-sampling'))
    const text = textOf(answer.content)
    yield { type: 'block-start', index: 0, blockType: 'text' }
    yield { type: 'text-delta', index: 0, text }
    yield { type: 'block-end', index: 0, block: { type: 'text', text } }
    const isCut = answer.stopReason === 'maxTokens' && !has('hides-max-tokens')
    yield { type: 'finish', reason: { kind: isCut ? 'max-tokens' : 'stop' } }
  },
}

/** @type {(question: any) => string[]} */
const labelsOf = ({ options = [] }) => options.map((/** @type {any} */ option) => option.label)

/** @param {any} question */
function field(question) {
  const labels = labelsOf(question)
  if (labels.length > LIMIT && !has('no-option-limit')) fail('TOO_MANY_OPTIONS')
  const isChoice = labels.length > 0 && !question.multiSelect
  return { type: 'string', title: question.question, ...(isChoice && { enum: labels }) }
}

/** @type {(question: any, value: string) => object} */
function reading(question, value) {
  if (question.multiSelect) return { selected: has('unsplit-multi-select') ? [value] : value.split(', ') }
  if (question.options) return { selected: [has('picks-first') ? labelsOf(question)[0] : value] }
  return has('text-as-pick') ? { selected: [value] } : { selected: [], custom: value }
}

export const userQuestions = {
  /** @param {{ questions: any[], agent?: object }} asked */
  async ask({ questions, agent }) {
    needs('elicitation')
    if (agent && !has('ignores-agent')) fail('NO_AGENT')
    if (questions.length > (has('low-question-limit') ? LIMIT - 1 : LIMIT)) fail('TOO_MANY_QUESTIONS')
    const properties = Object.fromEntries(questions.map((question) => [question.id, field(question)]))
    const form = { message: 'A plugin asks.', requestedSchema: { type: 'object', properties } }
    const { action, content } = await request('elicitation/create', form, !has('waits-for-user'))
    if (action !== 'accept' && !has('answers-for-user')) fail('DECLINED')
    return { answers: questions.map((one) => ({ id: one.id, ...reading(one, content?.[one.id] ?? labelsOf(one)[0]) })) }
  },
}
