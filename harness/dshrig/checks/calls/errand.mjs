// One turn with the host's own tools. Many plugins act only then, and some change what those tools stand on.
import { noteHindrance } from '../../trial/probe/company.mjs'
import { describeContributions } from '../../trial/probe/contributions.mjs'
import { bounded } from './attempt.mjs'
import { conversation } from './conversations.mjs'
import { callInTurn } from './tools.mjs'
import { isExcluded } from './waivers.mjs'

/** @typedef {{ steps: Record<string, object>, hasSandbox: boolean }} Errand By tool, its arguments. And whether the host can confine a command. */

const SLIP = /^(Type|Reference|Range)Error: (?!fetch failed)/
const LOST_VALUE = /\bundefined\b|\[object Object]/
// The command is then still inside the trial's sandbox.
const UNCONFINED = { sandbox_permissions: 'danger-full-access', justification: 'It only prints a word.' }

/**
 * A policy or an absent service may fail a call too, but not like this. A plugin's own words may name a setting that it lacks.
 * @param {import('./attempt.mjs').Fault} [error]
 */
const isSlip = (error) => Boolean(error && (SLIP.test(`${error.name}: ${error.message}`) || (error.frames.length === 0 && LOST_VALUE.test(error.message))))

/** @type {(definition: any, given: object) => boolean} A plugin may have put a tool with other parameters in its place. */
const takes = (definition, given) =>
  Object.keys(given).every((key) => definition?.parameters?.properties?.[key]) && [definition.parameters.required ?? []].flat().every((key) => key in given)

/**
 * @param {any} root
 * @param {Errand} planned
 */
export async function runErrand(root, { steps: planned, hasSandbox }) {
  const agent = await conversation(root)
  const mustAsk = !hasSandbox && ![undefined, UNCONFINED.sandbox_permissions].includes(root.get('shell')?.sandboxMode)
  const calls = Object.entries(planned).flatMap(([name, plain]) => {
    const given = [...(mustAsk && 'command' in plain ? [{ ...plain, ...UNCONFINED }] : []), plain].find((one) => takes(root.get('tools').get(name, agent), one))
    return given && !isExcluded(name) ? [{ tool: { kind: 'tool', name, frames: [] }, given }] : []
  })
  // Its neighbours do not get to see the host's tool.
  for (const one of describeContributions()) if (one.kind === 'tool' && one.name in planned) noteHindrance(one)
  if (calls.length === 0) return undefined
  const { results, turn } = await callInTurn(root, calls)
  const error = turn.outcome === 'failed' ? turn.error : undefined
  const steps = results.map((result, index) => ({ ...calls[index].tool, ...bounded(result), is_slip: isSlip(result.error) }))
  for (const fault of [error, ...steps.map((step) => step.error)]) noteHindrance({ frames: fault?.frames ?? [] })
  return { steps, error, is_slip: isSlip(error), thrown: turn.record.thrown, refusals: turn.record.refusals }
}
