// The pieces of a model request, in the forms that the host passes around.

/** @typedef {{ kind: string, name?: string, text: string }} Part */

/**
 * @param {any} content A text, a block, a message, or a list of them.
 * @returns {string[]}
 */
export function textsIn(content) {
  if (typeof content === 'string') return [content]
  if (Array.isArray(content)) return content.flatMap(textsIn)
  return content ? textsIn(content.text ?? content.content) : []
}

/** @param {any} list */
const items = (list) => (Array.isArray(list) ? list.filter(Boolean) : [])

/**
 * @param {any} value A prompt assembly, a decision on a step or a tool call, or a change to the inbox.
 * @returns {Part[]}
 */
export function partsOf(value) {
  const { sections, contexts, tools, messages, additionalContexts, inserted } = value ?? {}
  return [
    ...items(sections).map(({ name, text }) => ({ kind: 'prompt section', name: String(name), text: String(text) })),
    ...items(contexts).map(({ name, text }) => ({ kind: 'prompt context', name: String(name), text: String(text) })),
    ...items(tools).map(({ name, description }) => ({ kind: 'tool', name: String(name), text: String(description) })),
    ...textsIn([messages, additionalContexts, inserted].map(items)).map((text) => ({ kind: 'message', text })),
  ]
}

/**
 * @param {Part[]} parts
 * @param {Part[]} known
 */
export function without(parts, known) {
  return parts.filter((part) => !known.some(({ kind, name, text }) => kind === part.kind && name === part.name && text === part.text))
}
