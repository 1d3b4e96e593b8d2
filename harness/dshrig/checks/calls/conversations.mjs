// The conversation in which plugins are used, and what needs one of its own: providers and presets.
import fs from 'node:fs'
import { around, aroundIfThere } from '../../internals.mjs'
import { actingFrames } from '../../trial/probe/listeners.mjs'
import { faultOf, framesIn } from '../../trial/probe/origins.mjs'
import { spy } from '../../trial/probe/spy.mjs'
import { ECHO_TURN, driveTurn } from '../turn/drive.mjs'
import { modelOrigin } from '../turn/model.mjs'
import { PATIENCE_MS, attempt } from './attempt.mjs'

const PLACEHOLDER = 'dshrig-placeholder'
const CREDENTIAL = /\b[A-Z][A-Z0-9_]*_(KEY|TOKEN|SECRET)\b/g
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

/**
 * Its requests meet the fake model, wherever they are sent, and any credential that it asks for is there.
 * @param {any} root
 */
function fakeTheWorld(root) {
  const undo = [
    around(globalThis, 'fetch', (proceed, args) => {
      const url = URL.parse(args[0]?.url ?? String(args[0]))
      const faked = url && modelOrigin() + url.pathname
      if (faked) args[0] = args[0] instanceof Request ? new Request(faked, args[0]) : faked
      return proceed()
    }),
    aroundIfThere(root.get('credentials'), 'resolve', async (proceed) => (await proceed()) ?? { value: PLACEHOLDER, source: 'env' }),
  ]
  return () => undo.forEach((step) => step())
}

/**
 * @param {any} root
 * @param {string} provider
 */
async function turnThrough(root, provider) {
  // An offline model calls no tool, so the conversation starts with a call and its result.
  const { agent } = await driveTurn(root, ECHO_TURN)
  const undo = fakeTheWorld(root)
  try {
    const [first] = await Promise.resolve(root.get('llm').listModels?.(provider)).catch(() => []) ?? []
    const model = { provider, model: first?.id ?? 'dshrig-model' }
    return resultOf(await driveTurn(root, { ...ECHO_TURN, agent, model, stallMs: PATIENCE_MS }))
  } finally {
    undo()
  }
}

/** @type {import('./attempt.mjs').Driver} */
export async function* useProviders(root, providers) {
  for (const provider of providers) {
    const result = await turnThrough(root, provider.name)
    const unset = (result.error?.message.match(CREDENTIAL) ?? []).filter((name) => !process.env[name])
    for (const name of unset) process.env[name] = PLACEHOLDER
    yield [provider, unset.length > 0 ? await turnThrough(root, provider.name) : result]
  }
}

/** @type {Map<string, ReturnType<typeof actingFrames>>} By preset, the plugin code that brought it. */
const presetMakers = new Map()

/** @param {unknown} id */
function notePreset(id) {
  const frames = id && !presetMakers.has(String(id)) ? actingFrames() : []
  if (frames.length > 0) presetMakers.set(String(id), frames)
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
  aroundIfThere(service, 'register', (proceed, [definition]) => (notePreset(definition?.id), proceed()))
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
    frames: presetMakers.get(id) ?? framesIn(`${path}:1`),
  }))
}

/** @type {import('./attempt.mjs').Driver} */
export async function* usePresets(root, presets) {
  for (const preset of presets) {
    yield [preset, resultOf(await driveTurn(root, { prompt: 'Hello.', preset: preset.name, stallMs: PATIENCE_MS }))]
  }
}

/** @type {import('./attempt.mjs').Driver} */
export async function* useCommands(root, commands) {
  for (const command of commands) {
    for (const given of [`/${command.name}`, `/${command.name} example`]) {
      const result = await attemptInConversation(root, async (agent, signal) => {
        const answer = await root.get('commands').execute(agent, given, [], signal)
        const { kind, text } = answer?.result ?? answer ?? {}
        return { outcome: kind === 'success' ? 'worked' : 'declined', text: String(text ?? '') }
      })
      yield [command, { ...result, given }]
      // A word is only made up for a command that wants one.
      if (result.outcome !== 'declined') break
    }
  }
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
