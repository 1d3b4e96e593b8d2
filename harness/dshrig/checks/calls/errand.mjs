// One turn with the host's own tools. Many plugins act only then, and some change what those tools stand on.
import { noteHindrance } from '../../trial/probe/company.mjs'
import { bounded } from './attempt.mjs'
import { conversation } from './conversations.mjs'
import { callInTurn } from './tools.mjs'
import { isExcluded } from './waivers.mjs'

const SLIP = /^(Type|Reference|Range)Error: (?!fetch failed)|\bundefined\b|\[object Object]/

/**
 * A policy or an absent service may fail a call too, but not like this.
 * @param {import('./attempt.mjs').Result} result
 */
const isSlip = ({ error }) => SLIP.test(`${error?.name ?? ''}: ${error?.message ?? ''}`)

/**
 * @param {any} root
 * @param {Record<string, object>} planned By tool, its arguments.
 */
export async function runErrand(root, planned) {
  const allowed = Object.keys(planned).filter((name) => !isExcluded(name))
  const agent = allowed.length > 0 && (await conversation(root))
  const calls = allowed.filter((name) => root.get('tools').get(name, agent)).map((name) => ({ tool: { kind: 'tool', name, frames: [] }, given: planned[name] }))
  if (calls.length === 0) return {}
  const { results, error, record: { thrown, refusals } } = await callInTurn(root, calls)
  const steps = results.map((result, index) => ({ ...calls[index].tool, ...bounded(result), is_slip: isSlip(result) }))
  for (const fault of [error, ...steps.map((step) => step.error)]) noteHindrance({ frames: fault?.frames ?? [] })
  // With no plugin's line in the error, only trials with fewer plugins can tell whose it is.
  const slip = steps.find((step) => step.is_slip && step.error?.frames.length === 0)
  const unfinished = error?.frames.length === 0 ? `a turn with the host's own tools does not finish: ${error.message}` : undefined
  return { errand: { steps, error, thrown, refusals }, failure: slip ? `the host's tool "${slip.name}" throws: ${slip.error?.message}` : unfinished }
}
