// Drives a turn through a model provider that a plugin has added.
import { aroundIfThere, aroundOnce } from '../../internals.mjs'
import { callers, faultOf } from '../../trial/probe/origins.mjs'
import { settings } from '../../trial/probe/settings.mjs'
import { until } from '../../trial/probe/spy.mjs'
import { divertTo } from './diversion.mjs'
import { ECHO_TURN, driveTurn } from './drive.mjs'
import { modelOrigin } from './model.mjs'
import { MODEL } from './wire.mjs'

/** @typedef {Parameters<typeof driveTurn>[1]} Turn */

const PLACEHOLDER = 'dshrig-placeholder'
const CREDENTIAL = /\b[A-Z][A-Z0-9_]*_(KEY|TOKEN|SECRET)\b/g

/** @type {import('../../trial/probe/origins.mjs').Fault | undefined} What an adapter threw last. The host keeps only its message. */
let thrown

/** @param {() => AsyncIterable<unknown>} stream */
async function* watchedStream(stream) {
  try {
    yield* stream()
  } catch (error) {
    thrown = faultOf(error)
    throw error
  }
}

/** @param {any} service The host's `llm`, before any plugin has used it. */
export function watchAdapters(service) {
  aroundIfThere(service, 'registerAdapter', (proceed, [, adapter]) => {
    if (callers().length > 0 && typeof adapter?.stream === 'function') aroundOnce(adapter, 'stream', watchedStream)
    return proceed()
  })
}

/**
 * Its requests meet the fake model, wherever they are sent, and any credential that it asks for is there.
 * @param {any} root
 */
function fakeTheWorld(root) {
  const undo = [
    divertTo(modelOrigin()),
    aroundIfThere(root.get('credentials'), 'resolve', async (proceed) => (await proceed()) ?? { value: PLACEHOLDER, source: 'env' }),
  ]
  return () => undo.forEach((step) => step())
}

/**
 * @param {any} root
 * @param {string} provider
 */
async function firstModel(root, provider, stallMs = settings.stallMs) {
  /** @type {{ id?: string }[] | undefined} */
  let models
  const list = async () => (await root.get('llm').listModels?.(provider)) ?? []
  void list().catch(() => []).then((listed) => (models = listed))
  await until(() => Boolean(models), stallMs)
  return models?.[0]?.id ?? MODEL
}

/**
 * @param {any} root
 * @param {string} provider
 * @param {Turn} turn
 */
async function tryOnce(root, provider, turn) {
  // An offline model calls no tool, so the conversation starts with a call and its result.
  const tools = [...new Set([...ECHO_TURN.tools, ...(turn.tools ?? [])])]
  const agent = turn.agent ?? (await driveTurn(root, { ...ECHO_TURN, tools, preset: turn.preset })).agent
  const undo = fakeTheWorld(root)
  try {
    const model = await firstModel(root, provider, turn.stallMs)
    const taken = await driveTurn(root, { ...turn, agent, model: { provider, model } })
    return { ...taken, error: thrown?.frames.length && taken.error?.message === thrown.message ? thrown : taken.error }
  } finally {
    undo()
  }
}

/**
 * Taken again if it fails for want of an environment variable with a credential, which then gets a placeholder.
 * @param {any} root
 * @param {string} provider
 * @param {Turn} [turn]
 */
export async function turnThrough(root, provider, turn = ECHO_TURN) {
  const first = await tryOnce(root, provider, turn)
  const unset = (first.error?.message.match(CREDENTIAL) ?? []).filter((name) => !process.env[name])
  for (const name of unset) process.env[name] = PLACEHOLDER
  return unset.length > 0 ? tryOnce(root, provider, turn) : first
}
