// Which parts of the model's requests came from plugins.
import { describeContributions } from '../../trial/probe/contributions.mjs'
import { partsOf, textsIn } from './parts.mjs'

/** @typedef {import('./parts.mjs').Part} Part */

/**
 * @param {Awaited<ReturnType<typeof import('./drive.mjs').driveTurn>>} turn
 * @param {Part[]} assembled The parts of the prompts that the host put together.
 */
export function describeRequests({ requests, log, record }, assembled) {
  const sent = [...new Set(requests.flatMap(({ system, messages }) => textsIn([system, messages])))].join('\n')
  // Tools are taken from the requests, since not every host passes them through the assembly of its prompt.
  const declared = requests.flatMap(({ tools = [] }) => partsOf({ tools: tools.map((/** @type {any} */ tool) => tool.function ?? tool) }))
  const offered = new Set(declared.map(({ name }) => name))
  const parts = [...assembled.filter(({ kind }) => kind !== 'tool'), ...declared]
  const registered = describeContributions().filter(({ rejected }) => !rejected).flatMap(({ kind, name, rows, frames }) =>
    parts.filter((part) => part.kind === kind && part.name === name).map((part) => ({ ...part, rows, frames })))
  const injected = log.flatMap(({ event, frames }) =>
    partsOf(event.type === 'user/message' ? { messages: [event.data] } : { inserted: event.data?.inserted }).map((part) => ({ ...part, frames })))
  /** @param {Part} part */
  const arrived = ({ kind, name, text }) =>
    kind === 'tool' ? offered.has(name) : text.trim() && text.split(/\{\{.*?\}\}/).every((piece) => sent.includes(piece.trim()))
  const additions = [...registered, ...record.added, ...injected].filter((part) => part.frames.length > 0 && arrived(part))
  // A part is put together again for every step.
  const firsts = new Map(additions.toReversed().map((part) => [JSON.stringify([part.kind, part.name ?? part.text, part.frames[0]]), part]))
  return { sent, offered, additions: [...firsts.values()].toReversed() }
}
