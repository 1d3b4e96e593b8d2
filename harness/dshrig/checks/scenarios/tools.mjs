// Tool calls, made directly or by the model in a turn. The host checks each value against the tool's schema.
import { randomUUID } from 'node:crypto'
import { executeTool } from '../../internals.mjs'
import { faultOf } from '../../trial/probe/origins.mjs'
import { ECHO_TURN, driveTurn } from '../turn/drive.mjs'
import { turnThrough } from '../turn/provider.mjs'
import { bounded, catchingThrown } from './capture.mjs'

/** @typedef {import('./scenarios.mjs').Call} Call */

/** @param {any[]} [content] */
const textOf = (content = []) => content.flatMap((block) => block.text ?? []).join('\n')

/**
 * @param {any} root
 * @param {Call} call
 * @param {AbortSignal} signal
 */
export async function callTool(root, call, signal) {
  const tools = root.get('tools')
  const execution = { name: call.target, arguments: call.arguments, callId: `call-${randomUUID()}`, signal }
  // The user named this call, which answers a policy that asks. One that denies still decides.
  const stop = root.on('tools/pre-execute', async (/** @type {any} */ asked, /** @type {() => any} */ next) => {
    const decision = await next()
    return asked.callId === execution.callId && decision?.kind === 'ask' ? { kind: 'allow' } : decision
  }, { global: true, prepend: true })
  const { result, thrown } = await catchingThrown(tools.get(call.target), 'execute', () => executeTool(tools, execution)).finally(stop)
  if (!result) return { error: thrown }
  const answer = bounded(result.value, textOf(result.content))
  if (!result.isError) return answer
  return { ...answer, error: thrown ?? faultOf(result.error?.message ?? answer.text), code: result.error?.info?.code }
}

/**
 * @param {any} root
 * @param {Call} call
 */
export async function takeTurn(root, call) {
  /** @type {Map<string, string | undefined>} The host's code for each error message. */
  const codes = new Map()
  const stop = root.on('tools/result', (/** @type {unknown} */ _execution, /** @type {any} */ result) => {
    if (result.isError) codes.set(textOf(result.content), result.error?.info?.code)
  }, { global: true })
  const toolCalls = call.steps.map((step) => ({ name: step.target, arguments: step.arguments }))
  const turn = { prompt: call.target, preset: call.preset ?? undefined, ...(toolCalls.length > 0 && { toolCalls }) }
  const taken = call.provider ? turnThrough(root, call.provider, { ...ECHO_TURN, ...turn }) : driveTurn(root, turn)
  const { outcome, error, toolResults, log } = await taken.finally(stop)
  const steps = toolResults.slice(0, toolCalls.length).map(({ isError, value, text, error: cause }) => ({
    ...bounded(value, text),
    ...(isError && { error: cause ?? faultOf(text), code: codes.get(text) }),
  }))
  if (outcome === 'no-model' && !call.provider) return { turn: { skipped: 'the profile leaves the host with no model.' }, steps }
  const missed = toolCalls[steps.length]
  if (outcome === 'finished' && !missed) {
    const said = textOf(log.findLast(({ event }) => event.type === 'assistant/message')?.event.data.message?.content)
    return { turn: bounded(said, said), steps }
  }
  const cause = missed ? `it ends before the call to "${missed.name}"` : 'it ends before the model has answered'
  return { turn: { error: error ?? faultOf(cause), text: error?.message ?? cause }, steps }
}
