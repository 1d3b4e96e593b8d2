// The conversation in which plugins are used, and what needs one of its own: providers and presets.
import fs from 'node:fs'
import { aroundIfThere, callerOf, entryOf } from '../../internals.mjs'
import { actingFrames, follow } from '../../trial/probe/listeners.mjs'
import { faultOf, framesIn, rowsAbove } from '../../trial/probe/origins.mjs'
import { spy } from '../../trial/probe/spy.mjs'
import { runCommand } from '../turn/command.mjs'
import { CONVERSATION, ECHO_TURN, driveTurn, withConversation } from '../turn/drive.mjs'
import { turnThrough } from '../turn/provider.mjs'
import { inputsFor } from './arguments.mjs'
import { PATIENCE_MS, attempt } from './attempt.mjs'

const MAX_SKILLS = 20
const QUESTION_MS = 200
const PRESET_FOLDER = /\.agent-presets[/\\]([^/\\]+)/

/** @type {any} */
let shared

/**
 * One that has a turn with a tool call in it, and is idle.
 * @param {any} root
 */
export async function conversation(root) {
  if (!shared || shared.status === 'running') shared = (await driveTurn(root, ECHO_TURN)).agent
  if (!shared) throw new Error('no conversation can be started')
  return shared
}

/** @type {<T>(root: any, input: T) => Promise<T>} */
export const withOurConversation = async (root, input) =>
  (JSON.stringify(input).includes(CONVERSATION) ? withConversation(input, (await conversation(root)).session.id) : input)

/** For one that a plugin may have spoiled, and that would then fail the next. */
export function dropConversation() {
  shared = undefined
}

/**
 * What plugin code writes to the conversation may only fail its next turn, so that is part of the call.
 * @param {any} root
 * @param {(agent: any, signal: AbortSignal) => Promise<import('./attempt.mjs').Result>} call
 */
export async function attemptInConversation(root, call) {
  const agent = await conversation(root)
  let hasWritten = false
  const stop = root.on('session/event', (/** @type {unknown} */ session) => void (hasWritten ||= session === agent.session && actingFrames().length > 0), { global: true })
  const result = await attempt(root, (signal) => call(agent, signal))
  stop()
  const next = hasWritten && result.outcome === 'worked' ? await driveTurn(root, { prompt: 'Go on.', agent, stallMs: PATIENCE_MS }) : undefined
  if (hasWritten || result.outcome === 'failed' || result.outcome === 'slow') dropConversation()
  return next?.outcome === 'failed' ? resultOf(next) : result
}

/**
 * @param {Awaited<ReturnType<typeof driveTurn>>} turn
 * @returns {import('./attempt.mjs').Result}
 */
function resultOf({ outcome, error }) {
  const outcomes = { finished: 'worked', failed: 'failed', stalled: 'slow', declined: 'declined', 'no-model': 'declined' }
  return { outcome: outcomes[outcome], error }
}

/** @type {import('./attempt.mjs').Driver} */
export async function* useProviders(root, providers) {
  for (const provider of providers) yield [provider, resultOf(await turnThrough(root, provider.name, { ...ECHO_TURN, stallMs: PATIENCE_MS }))]
}

/** @type {Map<string, { frames: ReturnType<typeof actingFrames>, rows: string[] }>} By preset, the code or the row that brought it. */
const presetMakers = new Map()

/**
 * @param {unknown} id
 * @param {string[]} rows
 */
function notePreset(id, rows = []) {
  const frames = id ? actingFrames() : []
  if ((frames.length > 0 || rows.length > 0) && !presetMakers.get(String(id))?.frames.length) presetMakers.set(String(id), { frames, rows })
}

export function watchPresetFolders() {
  for (const [holder, suffix] of /** @type {const} */ ([[fs, ''], [fs, 'Sync'], [fs.promises, '']])) {
    for (const [name, index] of Object.entries({ mkdir: 0, writeFile: 0, cp: 1, symlink: 1, rename: 1 })) {
      spy(holder, name + suffix, (_, args) => notePreset(PRESET_FOLDER.exec(String(args[index]))?.[1]))
    }
  }
}

/** @param {any} service */
export function watchPresetService(service) {
  aroundIfThere(service, 'register', (proceed, [definition], self) => (notePreset(definition?.id, rowsAbove(entryOf(callerOf(self)))), proceed()))
}

/**
 * @param {any} root
 * @param {string} name
 * @returns {Promise<{ frames: ReturnType<typeof actingFrames> } | undefined>} Also for one that a plugin made and the host does not offer.
 */
export async function presetNamed(root, name) {
  return presetMakers.get(name) ?? (await presetsOf(root)).find((preset) => preset.name === name)
}

/**
 * @param {any} root
 * @returns {Promise<import('./attempt.mjs').Surface[]>} The host's own have no frames.
 */
export async function presetsOf(root) {
  const presets = (await root.get('agentPresets')?.list()) ?? []
  return presets.map((/** @type {any} */ { id, path }) => ({
    kind: 'preset',
    name: String(id),
    ...(presetMakers.get(id) ?? { frames: framesIn(`${path}:1`) }),
  }))
}

/** @type {import('./attempt.mjs').Driver} */
export async function* usePresets(root, presets) {
  for (const preset of presets) {
    const turn = await driveTurn(root, { ...ECHO_TURN, preset: preset.name, stallMs: PATIENCE_MS })
    yield [preset, { ...resultOf(turn), code: turn.agent ? undefined : 'DOES_NOT_START' }]
  }
}

/**
 * @param {any} root
 * @param {string} line
 */
export function attemptCommand(root, line) {
  return attemptInConversation(root, async (agent, signal) => {
    const { outcome, text } = await runCommand(root, agent, line, signal)
    return { outcome, text }
  })
}

/** @type {import('./attempt.mjs').Driver} */
export async function* useCommands(root, commands) {
  for (const command of commands) {
    const hinted = inputsFor(command.schema?.hint)
    for (const input of new Set(['', ...(hinted.length > 0 ? hinted : ['example'])])) {
      const given = `/${command.name} ${input}`.trim()
      const result = await attemptCommand(root, given)
      yield [command, { ...result, given }]
      // Without a hint, a word is only made up for a command that wants one.
      if (result.outcome === 'slow' || (hinted.length === 0 && result.outcome !== 'declined')) break
    }
  }
}

/** @type {import('./attempt.mjs').Driver} */
export async function* useMessageSources(root, sources) {
  for (const surface of sources) {
    yield [surface, resultOf(await driveTurn(root, { prompt: 'Hello.', source: surface.schema, stallMs: PATIENCE_MS }))]
  }
}

/** @type {Map<string, ReturnType<typeof actingFrames>>} By its name, the plugin code that added a provider of skills. */
const skillProviders = new Map()

/** @param {any} service */
export function watchSkillProviders(service) {
  aroundIfThere(service, 'registerProvider', (proceed, args) => {
    const [[create], frames] = [args, actingFrames()]
    if (frames.length > 0 && typeof create === 'function') args[0] = (/** @type {unknown} */ control) => follow(() => create(control), (made) => skillProviders.set(made?.name, frames), () => {})
    return proceed()
  })
}

/**
 * @param {any} root
 * @returns {Promise<import('./attempt.mjs').Surface[]>}
 */
export async function providedSkills(root) {
  /** @type {any[]} */
  let skills = []
  if (skillProviders.size > 0) await attempt(root, async () => ((skills = await root.get('skills').list({ cwd: process.cwd() })), { outcome: 'worked' }))
  return skills.filter(({ provider }) => skillProviders.has(provider)).slice(0, MAX_SKILLS).map(({ name, provider }) => ({ kind: 'skill', name, frames: skillProviders.get(provider) ?? [] }))
}

/** @type {import('./attempt.mjs').Driver} */
export async function* useSkills(root, skills) {
  for (const skill of skills) {
    const load = async () => ({ outcome: (await root.get('skills').get(skill.name, { cwd: process.cwd() })) ? 'worked' : 'declined' })
    yield [skill, await load().catch((error) => ({ outcome: 'failed', error: faultOf(error) }))]
  }
}

/**
 * A call that needs approval, which the plugins' listeners get to see.
 * @param {any} root
 */
export async function askForApproval(root) {
  const agent = await conversation(root)
  const stop = root.on('tools/pre-execute', (/** @type {any} */ call, /** @type {() => unknown} */ next) => (
    call.agent?.session === agent.session ? { kind: 'ask', reason: 'Please allow this.' } : next()
  ), { global: true })
  await driveTurn(root, { ...ECHO_TURN, agent, sharesApprovals: true, stallMs: PATIENCE_MS })
  stop()
}

/** @param {any} root */
export async function askWithoutCredit(root) {
  await driveTurn(root, { prompt: 'Hello.', lacksCredit: true, stallMs: PATIENCE_MS })
}

/** @param {any} root Nobody need answer. */
export async function askAQuestion(root) {
  const questions = [{ id: 'dshrig', question: 'Go on?', options: [{ label: 'Yes' }, { label: 'No' }] }]
  await attemptInConversation(root, async (agent) => (await root.get('userQuestions').ask({ agent, questions, signal: AbortSignal.timeout(QUESTION_MS) }), { outcome: 'worked' }))
}
