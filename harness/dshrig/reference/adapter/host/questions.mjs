// ctx.userQuestions, as MCP elicitation.
import { failure } from './failures.mjs'
import { askClient, client } from './link.mjs'

const MAX_QUESTIONS = 16
const MAX_OPTIONS = 16
const SEPARATOR = /[,;，；]/
const ITEM = /\s*"(?:[^"\\]|\\.)*"\s*(?:[,;，；]|$)|[^,;，；]+(?:[,;，；]|$)/g

/**
 * @param {string} message
 * @param {Record<string, object>} properties
 * @param {AbortSignal} [signal]
 */
function elicit(message, properties, signal) {
  const requestedSchema = { type: 'object', properties, required: Object.keys(properties) }
  return askClient('elicitation/create', { message, requestedSchema }, signal)
}

/**
 * @param {string} message
 * @param {AbortSignal} signal
 */
export async function confirm(message, signal) {
  const { action, content } = await elicit(message, { allow: { type: 'boolean', title: 'Allow once', default: false } }, signal)
  return action === 'accept' && content?.allow === true
}

/**
 * @param {any} question
 * @returns {string[]}
 */
const labelsOf = (question) => (question.options ?? []).map((/** @type {any} */ option) => option.label)

/** @param {any} question */
function fieldFor(question) {
  const { id, header, detail, intent, multiSelect, options = [] } = question
  const labels = labelsOf(question)
  if (labels.length > MAX_OPTIONS) {
    throw failure('TOO_MANY_OPTIONS', `the question ${id} has ${labels.length} options, and the limit is ${MAX_OPTIONS}`)
  }
  if (intent && (!labels.includes(intent.approve) || detail === undefined)) {
    throw failure('BAD_INTENT', `the intent of the question ${id} needs a detail, and an approve label that is one of its options`)
  }
  const meanings = options.map((/** @type {any} */ option) => option.description && `${option.label}: ${option.description}`)
  const shown = labels.map((label) => (SEPARATOR.test(label) ? JSON.stringify(label) : label))
  const advice = multiSelect && labels.length > 0 && `Name any of these, separated by commas: ${shown.join(', ')}`
  const description = [question.question, detail, ...meanings, advice].filter(Boolean).join('\n')
  // CLAT reads `enumValues`.
  const choice = labels.length > 0 && !multiSelect ? { enum: labels, enumValues: labels } : {}
  return { type: 'string', title: header ?? id, description, ...choice }
}

/**
 * A label may hold a comma itself, so the longest run of items that spells a label wins.
 * @param {string} text
 * @param {string[]} labels
 */
function readSelection(text, labels) {
  const items = text.match(ITEM) ?? []
  const selected = new Set()
  const others = []
  for (let start = 0, end = 0; start < items.length; start = end) {
    const spelled = () => items.slice(start, end).join('').replace(/[,;，；]$/, '').trim()
    const isQuoted = (/** @type {string} */ label) => JSON.stringify(label) === spelled()
    const find = () =>
      labels.find((label) => label === spelled() || isQuoted(label)) ??
      labels.find((label) => label.toLowerCase() === spelled().toLowerCase())
    end = Math.min(items.length, start + Math.max(...labels.map((label) => label.split(SEPARATOR).length)))
    while (end > start + 1 && find() === undefined) end--
    if (find() !== undefined) selected.add(find())
    else if (spelled()) others.push(spelled())
  }
  return { selected: [...selected], ...(others.length > 0 && { custom: others.join(', ') }) }
}

/**
 * @param {any} question
 * @param {unknown} value
 */
function answerTo(question, value) {
  const [labels, text] = [labelsOf(question), String(value ?? '')]
  if (question.multiSelect && labels.length > 0) return readSelection(text, labels)
  return labels.includes(text) ? { selected: [text] } : { selected: [], ...(text && { custom: text }) }
}

/** @param {{ questions: any[], agent?: unknown, signal?: AbortSignal }} request */
export async function ask({ questions, agent, signal }) {
  if (agent !== undefined) throw failure('AGENT_ASK_UNSUPPORTED', 'ask() cannot be routed through an agent here')
  if (!questions?.length) throw failure('EMPTY_QUESTIONS', 'ask() needs at least one question')
  if (questions.length > MAX_QUESTIONS) {
    throw failure('TOO_MANY_QUESTIONS', `ask() has ${questions.length} questions, and the limit is ${MAX_QUESTIONS}`)
  }
  if (!client.elicitation) throw failure('NO_ELICITATION', 'ask() needs elicitation, which the MCP client has not offered')
  const fields = new Map()
  for (const question of questions) {
    let key = String(question.id)
    while (fields.has(key)) key += '_'
    fields.set(key, fieldFor(question))
  }
  const { action, content } = await elicit(questions[0].question, Object.fromEntries(fields), signal)
  if (action === 'decline') throw failure('USER_DECLINED', 'the user declined to answer')
  if (action === 'cancel') throw failure('USER_CANCELLED', 'the user closed the form')
  if (!content) throw failure('BAD_RESPONSE', 'the client accepted the form and sent no answers')
  const keys = [...fields.keys()]
  return { answers: questions.map((question, index) => ({ id: question.id, ...answerTo(question, content[keys[index]]) })) }
}
