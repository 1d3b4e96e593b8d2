// Drives one turn of an agent, with a model that makes the calls it is given and then answers.
import { randomUUID } from 'node:crypto'
import { clearInterval, setInterval } from 'node:timers'
import { setTimeout as sleep } from 'node:timers/promises'
import { aroundIfThere } from '../../internals.mjs'
import { actingFrames } from '../../trial/probe/listeners.mjs'
import { faultOf, stacksOf } from '../../trial/probe/origins.mjs'
import { settings } from '../../trial/probe/settings.mjs'
import { watchDeferred } from './deferred.mjs'
import { newRecord, recordInto } from './listeners.mjs'
import { scripts } from './model.mjs'
import { textsIn } from './parts.mjs'

/** @typedef {import('../../trial/probe/origins.mjs').Fault & { rows?: string[] }} Fault */
/** @typedef {{ id: string, name: string, isError: boolean, refused: boolean, text: string, value?: unknown, error?: Fault }} ToolResult */
/** @typedef {'finished' | 'declined' | 'no-model' | 'failed' | 'stalled'} Outcome */

// The provider whose endpoint the fake model takes over.
const FAKED = { provider: 'deepseek-official', model: 'deepseek-v4-flash' }
const NO_MODEL = new Set(['NO_ADAPTER', 'MISSING_CREDENTIAL'])
const BEAT_MS = 100
// A plugin may keep the agent going for as long as the model gives the same answer.
const SPARE_STEPS = 20
// Ahead of the listeners that plugins have added, whichever agent they are for.
const FIRST = { global: true, prepend: true }

const ECHO = {
  name: 'dshrig_echo',
  description: 'Return the given text.',
  parameters: { type: 'object', properties: { text: { type: 'string' } }, required: ['text'] },
  output: { schema: { type: 'string' }, render: (/** @type {unknown} */ _args, /** @type {string} */ text) => [{ type: 'text', text }] },
  execute: async (/** @type {{ text: string }} */ { text }) => text,
}
/** One call to a tool that does nothing. */
export const ECHO_TURN = {
  prompt: 'Please echo a greeting, and then say that you are done.',
  tools: [ECHO],
  toolCalls: [{ name: ECHO.name, arguments: { text: 'hello' } }],
}
// How long plugins get to look at a request for approval, which the host would otherwise put to a browser.
const APPROVAL_MS = 200

/** In a call's input, it stands for the id of the conversation, which differs from boot to boot. */
export const CONVERSATION = 'DSHRIG_CONVERSATION'

/** @type {<T>(value: T, id: string) => T} */
export const withConversation = (value, id) => JSON.parse(JSON.stringify(value).replaceAll(CONVERSATION, id))

let turnsDriven = 0

/** @param {any} config */
const withFakedModel = (config) => (!config || config.provider === FAKED.provider ? config : FAKED)

/**
 * As the web UI makes one: with the default preset and model.
 * @param {any} root
 * @param {string} sessionId
 * @param {object[]} tools
 * @param {string} [chosen] Another preset.
 */
async function createAgent(root, sessionId, tools, chosen) {
  const presets = root.get('agentPresets')
  const preset = (await presets?.resolve(chosen))?.id
  const { provider, model } = withFakedModel(root.get('agentDefaultModel')?.currentSelection() ?? FAKED)
  const { agent } = await root.get('agents').create({
    sessionId,
    agentOptions: { provider, model },
    meta: { cwd: process.cwd(), ...(preset && { agentPreset: preset }) },
    async setup(/** @type {any} */ ctx) {
      await presets?.mount(ctx, preset)
      for (const tool of tools) ctx.get('tools').register(tool)
    },
  })
  return agent
}

/**
 * Counted in beats, not read from a clock, so that a loaded machine gets more time and not less.
 * @param {() => number} progress
 * @param {number} stallMs
 * @param {() => void} onStall
 */
function watchProgress(progress, stallMs, onStall) {
  let last = progress()
  let stillMs = 0
  const timer = setInterval(() => {
    stillMs = progress() === last ? stillMs + BEAT_MS : 0
    last = progress()
    if (stillMs > stallMs) onStall()
  }, BEAT_MS)
  return () => clearInterval(timer)
}

/**
 * Nobody is there to approve a call, so the given calls get approval, and no others.
 * @param {any} root
 * @param {object} turn
 * @param {string} turn.prompt
 * @param {{ name: string, arguments?: unknown }[]} [turn.toolCalls]
 * @param {object} [turn.source] Who the prompt is from.
 * @param {any} [turn.agent] That of an earlier turn, to go on in its conversation.
 * @param {{ name: string }[]} [turn.tools] Definitions for a new agent alone.
 * @param {string} [turn.preset] For a new agent.
 * @param {{ provider: string, model: string }} [turn.model] In place of the faked one.
 * @param {boolean} [turn.sharesApprovals] Whether other listeners see a request before it is granted.
 * @param {boolean} [turn.sharesSteps] Whether the calls of one tool, which must follow each other, are made in one step.
 * @param {boolean} [turn.lacksCredit] Whether the model refuses the first request, for a reason that the host does not retry.
 * @param {number} [turn.stallMs]
 */
export async function driveTurn(root, { prompt, source = { kind: 'user' }, toolCalls = [], tools = [], agent, preset, model, sharesApprovals, sharesSteps, lacksCredit, stallMs = settings.stallMs }) {
  const sessionId = agent?.session.id ?? `session-${randomUUID()}`
  const number = turnsDriven++
  const calls = withConversation(toolCalls, sessionId).map((call, index) => ({ ...call, id: `call_dshrig_${number}_${index}` }))
  const record = newRecord()
  /** @type {{ event: any, frames: Fault['frames'] }[]} */
  const log = []
  /** @type {any[]} */
  const requests = []
  /** @type {ToolResult[]} */
  const toolResults = []
  /** @type {Set<unknown>} */
  const refused = new Set()
  /** @type {Fault | undefined} */
  let error
  let refusalsBefore = 0

  /** @param {string} message */
  const thrownAs = (message) => record.thrown.findLast((fault) => fault.message && message.includes(fault.message))
  /** @param {any} thrown */
  const traced = (thrown) => thrownAs(faultOf(thrown).message) ?? { ...faultOf(thrown), frames: actingFrames(stacksOf(thrown)) }
  /** @param {any} config */
  const chosenModel = (config) => model ?? withFakedModel(config)
  /** @param {any} subject */
  const isOurs = (subject) => subject?.agent?.session.id === sessionId
  /** @param {string} type */
  const logged = (type) => log.filter(({ event }) => event.type === type).map(({ event }) => event.data)

  /** @type {Record<string, (...args: any[]) => unknown>} */
  const listeners = {
    'session/event': (session, event) => void (session.id === sessionId && log.push({ event, frames: actingFrames() })),
    'agent/error': (payload) => void (isOurs(payload) && (error ??= traced(payload.error))),
    'agent/request': async (payload, next) => (isOurs(payload) ? chosenModel(await next()) : next()),
    async 'approval/request'(request, next) {
      if (!isOurs(request)) return next()
      if (sharesApprovals) await Promise.race([Promise.allSettled([next()]), sleep(APPROVAL_MS)])
      if (!calls.some(({ name }) => name === request.toolName)) return 'rejected'
      refused.delete(request.callId)
      refusalsBefore = record.refusals.length
      return 'allowed-once'
    },
    async 'tools/pre-execute'(exec, next) {
      const decision = await next()
      if (isOurs(exec) && decision?.kind && decision.kind !== 'allow') refused.add(exec.callId)
      return decision
    },
    'tools/result'(exec, { isError, value, content, error: cause }) {
      if (!isOurs(exec) || !calls.some(({ id, name }) => (model ? name === exec.name : id === exec.callId))) return
      const text = textsIn(content).join('\n')
      const fault = isError ? thrownAs(cause?.message ?? text) : undefined
      const isRefused = Boolean(isError) && !fault && (refused.has(exec.callId) || record.refusals.length > refusalsBefore)
      refusalsBefore = record.refusals.length
      const failure = isError && !isRefused ? (fault ?? { name: '', message: cause?.message ?? text, frames: [] }) : undefined
      toolResults.push({ id: exec.callId, name: exec.name, isError: Boolean(isError), refused: isRefused, text, value, error: failure })
    },
  }

  /** @returns {Promise<Outcome>} */
  async function converse() {
    agent ??= await createAgent(root, sessionId, tools, preset)
    await agent.whenIdle()
    agent.followup({ id: randomUUID(), role: 'user', content: [{ type: 'text', text: prompt }], source })
    await agent.whenIdle()
    await root.get('sessions').flush(agent.session)
    const reason = logged('turn/end').at(-1)?.reason
    if (NO_MODEL.has(reason?.error?.code)) return 'no-model'
    return error ? 'failed' : reason?.kind === 'completed' ? 'finished' : 'declined'
  }

  // A plugin's provider does not say which session its request is for.
  const scriptKey = model ? undefined : sessionId
  scripts.set(scriptKey, (request) => {
    requests.push(request)
    // A request for a title is made in the same session, and offers no tools.
    if (!request.tools?.length) return []
    if (lacksCredit && requests.find((one) => one.tools?.length) === request) return 'no-credit'
    // Some providers give a call an id of their own.
    const left = calls.slice(logged('tool/call').filter(({ callId }) => model || calls.some(({ id }) => id === callId)).length)
    return sharesSteps ? left.filter(({ name }) => name === left[0].name) : left.slice(0, 1)
  })
  recordInto(record)
  const finishDeferred = watchDeferred()
  const stops = Object.entries(listeners).map(([name, listener]) => root.on(name, listener, FIRST))
  /** @type {Outcome} */
  const outcome = await new Promise((resolve) => {
    stops.push(
      root.on('agent/pre-step', (/** @type {any} */ payload, /** @type {() => unknown} */ next) => {
        if (isOurs(payload) && logged('step/start').length > calls.length + SPARE_STEPS) resolve('declined')
        return next()
      }, FIRST),
      aroundIfThere(root.get('userQuestions'), 'ask', (proceed) => (resolve('declined'), proceed())),
      watchProgress(() => requests.length + toolResults.length + logged('step/start').length, stallMs, () => {
        const last = [...record.busy].at(-1)
        error = { name: '', frames: [], ...last, message: last ? `its listener for "${last.event}" never returns` : 'it stands still' }
        resolve('stalled')
      }),
    )
    converse().then(resolve, (thrown) => {
      error ??= traced(thrown)
      resolve('failed')
    })
  })
  recordInto(undefined)
  if (model) scripts.delete(scriptKey)
  for (const stop of stops) stop()
  if (outcome !== 'finished') agent?.cancel({ kind: 'user' })
  await finishDeferred()
  return { finished: outcome === 'finished', outcome, error, toolResults, agent, requests, log, record }
}
