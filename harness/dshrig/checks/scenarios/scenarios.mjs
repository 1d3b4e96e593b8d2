// The stage: make the calls that the user named, in their order, where a plugin of this trial has them.
import { readFileSync } from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'
import { join } from 'node:path'
import { clearInterval, setInterval } from 'node:timers'
import { onService } from '../../internals.mjs'
import { describeContributions } from '../../trial/probe/contributions.mjs'
import { faultOf } from '../../trial/probe/origins.mjs'
import { settings } from '../../trial/probe/settings.mjs'
import { watchTurns } from '../calls/attempt.mjs'
import { withOurConversation, dropConversation, presetNamed, watchPresetFolders, watchPresetService } from '../calls/conversations.mjs'
import { METHODS_PATH, remoteMethodsOf } from '../calls/rpc.mjs'
import { watchAdapters } from '../turn/provider.mjs'
import { callCommand } from './commands.mjs'
import { callRoute, kindOf, pathOf } from './routes.mjs'
import { callTool, takeTurn } from './tools.mjs'

/**
 * @typedef {object} Call
 * @property {'tool' | 'route' | 'command' | 'turn'} kind
 * @property {string} target
 * @property {string | null} plugin
 * @property {object} arguments
 * @property {string} method
 * @property {Record<string, string>} headers
 * @property {unknown} body
 * @property {Call[]} steps
 * @property {string | null} provider
 * @property {string | null} preset
 */
/** @typedef {{ name: string, folder: string, rows: string[] }} Plugin */
/** @typedef {{ rows: string[], frames: import('../../trial/probe/origins.mjs').Frame[] }} Origin */

const BEAT_MS = 100
// No call starts after this many timeouts, so that the stage ends before the probe takes it for hung.
const TIMEOUTS_IN_ALL = 4
const ASKERS = { tool: callTool, route: callRoute, command: callCommand }

/**
 * The registration that the host would hand the call to.
 * @param {string} kind
 * @param {string} target
 * @returns {Origin | undefined}
 */
function registrationFor(kind, target) {
  const live = describeContributions().filter((added) => added.kind === kind && !added.rejected)
  const name = kind.endsWith('route') ? pathOf(target).pathname : kind === 'command' ? target.slice(1).split(/\s/)[0] : target
  const prefixes = live.filter((added) => kind === 'route' && added.name.endsWith('*') && `${name}/`.startsWith(`${added.name.slice(0, -1)}/`))
  return live.find((added) => added.name === name) ?? prefixes.toSorted((a, b) => b.name.length - a.name.length)[0]
}

/**
 * @param {Plugin[]} plugins
 * @param {Partial<Origin> | undefined} added
 * @returns {Origin | undefined} Nothing where it is not theirs.
 */
function ownedBy(plugins, { rows = [], frames = [] } = {}) {
  const isTheirs = plugins.some((plugin) => rows.some((row) => plugin.rows.includes(row)) || frames.some(({ path }) => path.startsWith(plugin.folder)))
  return isTheirs ? { rows, frames } : undefined
}

/**
 * @param {any} root
 * @param {Call} call
 * @param {Plugin[]} plugins Those of this trial.
 * @returns {Promise<Origin | undefined>} Nothing where the call is not for one of them.
 */
async function originOf(root, call, plugins) {
  const candidates = plugins.filter(({ name }) => !call.plugin || call.plugin === name)
  if (call.kind === 'route') {
    const method = remoteMethodsOf(root).find(({ name }) => call.target === `${METHODS_PATH}/${name}`)
    return ownedBy(candidates, method ?? registrationFor(kindOf(call.headers), call.target))
  }
  if (call.kind !== 'turn') return ownedBy(candidates, registrationFor(call.kind, call.target))
  const provider = call.provider ? ownedBy(plugins, registrationFor('model provider', call.provider)) : null
  const preset = call.preset ? await presetNamed(root, call.preset) : null
  const steps = await Promise.all(call.steps.map((step) => originOf(root, step, plugins)))
  if (!candidates.length || [provider, preset, ...steps].includes(undefined)) return undefined
  if (call.plugin) return { rows: candidates[0].rows, frames: [] }
  return provider ?? ownedBy(plugins, preset ?? {}) ?? steps[0]
}

/** The stage of made-up calls also watches for presets, and is left out where there is no sandbox. */
export function preload() {
  watchPresetFolders()
  syncBuiltinESMExports()
}

/** @param {any} root */
export function prepare(root) {
  const watchers = new Map([['agentPresets', watchPresetService], ['llm', watchAdapters]])
  onService(root, (name, service) => void (service && watchers.get(name)?.(service)))
}

/**
 * @param {any} root
 * @param {{ calls: Call[], plugins: Plugin[] }} planned
 */
export async function run(root, planned) {
  const { dependencies } = JSON.parse(readFileSync(join(settings.profile, 'package.json'), 'utf8'))
  const plugins = planned.plugins.filter(({ name, folder }) => !folder || name in dependencies)
  let spentMs = 0
  /** @type {(() => void) | undefined} */
  let onBeat
  // Counted in beats, not read from a clock, so that a loaded machine gets more time and not less.
  const timer = setInterval(() => {
    spentMs += BEAT_MS
    onBeat?.()
  }, BEAT_MS)

  /** @param {(signal: AbortSignal) => Promise<object>} ask */
  function inTime(ask) {
    const deadline = spentMs + settings.stallMs
    const controller = new AbortController()
    return new Promise((resolve) => {
      onBeat = () => {
        if (spentMs <= deadline) return
        resolve({ code: 'NO_ANSWER', error: faultOf(`it gives no answer within ${settings.stallMs / 1000} s`) })
        controller.abort()
      }
      ask(controller.signal).then(resolve, (error) => resolve({ error: faultOf(error) }))
    }).finally(() => (onBeat = undefined))
  }

  const answers = []
  for (const call of planned.calls) {
    const origin = await originOf(root, call, plugins)
    if (!origin) continue
    if (spentMs > settings.stallMs * TIMEOUTS_IN_ALL) {
      answers.push({ call, ...origin, skipped: 'those before it used up the time. Raise --timeout.' })
    } else if (call.kind === 'turn') {
      const origins = await Promise.all(call.steps.map((step) => originOf(root, step, plugins)))
      const finishTurns = watchTurns(root)
      const { turn, steps } = await takeTurn(root, call)
      // A call may start a turn of its own.
      const { later } = await inTime(async () => ({ later: await finishTurns(!('error' in turn)) }))
      answers.push({ call, ...origin, ...(later && { error: later }), ...turn }, ...steps.map((step, index) => ({ call: call.steps[index], ...origins[index], ...step })))
    } else {
      const ask = ASKERS[call.kind]
      answers.push({ call, ...origin, ...(await inTime(async (signal) => ask(root, await withOurConversation(root, call), signal))) })
    }
  }
  clearInterval(timer)
  dropConversation()
  return answers
}
