// The stage: use all that the plugins contribute, one kind after another.
import { syncBuiltinESMExports } from 'node:module'
import { onService } from '../../internals.mjs'
import { noteHindrance } from '../../trial/probe/company.mjs'
import { describeContributions } from '../../trial/probe/contributions.mjs'
import { actingFrames, follow, wrapListeners } from '../../trial/probe/listeners.mjs'
import { logs } from '../../trial/probe/logs.mjs'
import { faultOf, stacksOf } from '../../trial/probe/origins.mjs'
import { results } from '../../trial/probe/stages.mjs'
import { settings } from '../../trial/probe/settings.mjs'
import { keepConversations } from '../turn/conversation.mjs'
import { waitOncePerLine } from '../turn/deferred.mjs'
import { watchAdapters } from '../turn/provider.mjs'
import { stdinReaders, useStdin, watchStdin } from './acp.mjs'
import { bounded, clock, shieldHost, unhandled } from './attempt.mjs'
import { useShellVariables, useWebProviders } from './backends.mjs'
import {
  askAQuestion, askForApproval, askWithoutCredit, presetsOf, providedSkills, useCommands, useMessageSources, usePresets, useProviders,
  useSkills, watchPresetFolders, watchPresetService, watchSkillProviders,
} from './conversations.mjs'
import { runErrand } from './errand.mjs'
import { useRoutes, useSockets } from './routes.mjs'
import { channels, remoteMethodsOf, useChannels, useRemoteMethods, watchChannels } from './rpc.mjs'
import { newServers, useServers } from './servers.mjs'
import { timersOf, useTimers } from './timers.mjs'
import { useTools } from './tools.mjs'
import { isExcluded, isPartlyScripted, readWaivers, waiverOf } from './waivers.mjs'

/** @typedef {import('./attempt.mjs').Surface} Surface */

// No call starts after this many timeouts, so that the stage ends before the probe takes it for hung.
const TIMEOUTS_IN_ALL = 4
// So that one slow plugin leaves time for the others.
const TIMEOUTS_PER_PLUGIN = 3
/** @type {Map<unknown, number>} By plugin. */
const spentMs = new Map()
const NEED_TURNS = new Set(['tool', 'model provider', 'preset', 'message source'])
/** @type {Record<string, import('./attempt.mjs').Driver>} Routes come late, when there is something for them to show. */
const DRIVERS = {
  tool: useTools,
  command: useCommands,
  skill: useSkills,
  'model provider': useProviders,
  'search provider': useWebProviders('search'),
  'fetch provider': useWebProviders('fetch'),
  'shell variables': useShellVariables,
  preset: usePresets,
  'message source': useMessageSources,
  'standard input': useStdin,
  'rpc method': useRemoteMethods,
  route: async function* (root, routes) {
    yield* useRoutes(root, routes.filter(({ name }) => !channels.has(name)))
    yield* useChannels(root, routes.filter(({ name }) => channels.has(name)))
  },
  'socket route': useSockets,
  server: useServers,
  timer: useTimers,
}

/** @type {Map<string, import('../../trial/probe/listeners.mjs').Act & { ran: boolean, error?: import('./attempt.mjs').Fault }>} */
const listeners = new Map()
/** An error passes through every listener outside the one that threw it. */
const seenErrors = new Set()

/** By the start of an event's name. The turn asks the user nothing and does not fail, so what these listeners throw shows nowhere else. */
const ASKERS = { 'approval/': askForApproval, 'user-questions/': askAQuestion, 'agent/request-error': askWithoutCredit, 'agent/error': askWithoutCredit }

/** @param {string} event */
const isAsking = (event) => Object.keys(ASKERS).some((start) => event.startsWith(start))

export function preload() {
  watchPresetFolders()
  watchStdin()
  syncBuiltinESMExports()
}

/** @param {any} root */
export function prepare(root) {
  const watchers = new Map([['agentPresets', watchPresetService], ['connection', watchChannels], ['llm', watchAdapters], ['skills', watchSkillProviders]])
  onService(root, (name, service) => void (service && watchers.get(name)?.(service)))
  wrapListeners((listener, origin) => {
    const place = JSON.stringify(origin)
    const entry = listeners.get(place) ?? { ...origin, ran: false }
    listeners.set(place, entry)
    const note = (/** @type {unknown} */ error) => {
      if (!seenErrors.has(error) && actingFrames(stacksOf(error)).length > 0) entry.error ??= faultOf(error)
      seenErrors.add(error)
    }
    return new Proxy(listener, {
      apply(target, self, args) {
        entry.ran = true
        const hear = () => Reflect.apply(target, self, args)
        return isAsking(origin.event) ? follow(hear, () => {}, note) : hear()
      },
    })
  })
}

/**
 * @param {any} root
 * @param {{ plugins: { folder: string, rows: string[] }[], written: Surface[], errand: import('./errand.mjs').Errand | null, excluded: string[], scripted: string[] }} planned
 */
export async function run(root, { plugins, written, errand, ...waivers }) {
  readWaivers(waivers)
  const ownerOf = (/** @type {Pick<Surface, 'rows' | 'frames'>} */ { frames, rows }) =>
    plugins.find((plugin) => rows?.some((row) => plugin.rows.includes(row))) ?? plugins.find(({ folder }) => frames[0]?.path.startsWith(folder))
  const isPlugins = (/** @type {Surface} */ surface) => surface.frames.length > 0 || ownerOf(surface)
  const presets = await presetsOf(root)
  // What each conversation gets of its own is there once for each.
  const added = () => new Map([...describeContributions().filter((one) => !one.rejected), ...presets, ...stdinReaders(), ...remoteMethodsOf(root)]
    .filter(isPlugins).map((one) => [`${one.kind} ${one.name}`, one]))
  const atFirst = added()
  /** @type {object[]} */
  const uses = []
  let [hasTurnFailed, logged] = [false, logs.length]
  root.on('agent/error', () => void (hasTurnFailed = true), { global: true })
  /** @type {(surface: Surface, result: import('./attempt.mjs').Result) => void} */
  const keep = ({ kind, name, rows, frames }, result) => {
    const throwers = (result.error?.frames ?? []).map((frame) => ownerOf({ frames: [frame] })).filter(Boolean)
    // A neighbour's listener or variable can fail anybody's call.
    const isNeighbours = throwers.length > 0 && !throwers.includes(ownerOf({ rows, frames }))
    // A neighbour that logs failed turns is right to log this one.
    const isEchoed = hasTurnFailed && logs.slice(logged).some((log) => ![undefined, ownerOf({ rows, frames })].includes(ownerOf(log)))
    if (isEchoed) noteHindrance({ rows, frames })
    ;[hasTurnFailed, logged] = [false, logs.length]
    if (isNeighbours) noteHindrance({ frames: result.error?.frames ?? [] })
    uses.push({ kind, name, rows, frames, is_late: !atFirst.has(`${kind} ${name}`), ...bounded(isNeighbours ? { outcome: 'untried', given: result.given } : result) })
  }
  const [unshield, describeConversations] = [shieldHost(root), keepConversations(root)]
  // Where no turn finishes, each of these calls would only find that out again.
  const hasTurns = !(/** @type {any} */ (results.turn)?.error)
  /** @param {Surface[]} all */
  async function use(all) {
    for (const [kind, drive] of Object.entries(DRIVERS)) {
      const surfaces = all.filter((one) => one.kind === kind).filter((surface) => {
        const outcome = waiverOf(kind, surface.name)
        if (outcome || isPartlyScripted(surface)) keep(surface, { outcome: outcome ?? 'scripted' })
        return !outcome
      })
      for (const [owner, own] of Map.groupBy(surfaces, ownerOf)) {
        const [left, since] = [new Set(own), clock.spentMs - (spentMs.get(owner) ?? 0)]
        const hasTime = () => clock.spentMs <= Math.min(since + settings.stallMs * TIMEOUTS_PER_PLUGIN, settings.stallMs * TIMEOUTS_IN_ALL)
        for await (const [surface, result] of hasTime() && (hasTurns || !NEED_TURNS.has(kind)) ? drive(root, own) : []) {
          keep(surface, result)
          left.delete(surface)
          if (!hasTime()) break
        }
        spentMs.set(owner, clock.spentMs - since)
        for (const surface of left) keep(surface, { outcome: hasTime() ? 'untried' : 'no-time' })
      }
    }
  }
  let ofErrand
  try {
    // First, so that what the plugins keep of it is there for their routes and pages to show.
    // Where the plain turn's call has failed, these would only repeat that.
    if (errand && hasTurns && !(/** @type {any} */ (results.turn)?.failure)) ofErrand = await runErrand(root, errand)
    const awaited = Object.entries(ASKERS).filter(([start]) => [...listeners.values()].some(({ event }) => event.startsWith(start) && !isExcluded(event)))
    for (const ask of new Set(awaited.map(([, one]) => one))) await ask(root)
    for (const { event, ran, error, ...origin } of listeners.values()) {
      if (isAsking(event) && (ran || isExcluded(event))) keep({ kind: 'listener', name: event, ...origin }, { outcome: !ran ? 'excluded' : error ? 'failed' : 'worked', error })
    }
    // Not before, as it takes a failed turn for the doing of late work.
    const finishDeferred = waitOncePerLine(root)
    await use([...atFirst.values(), ...(await providedSkills(root)), ...written])
    // A call may add more, as one that connects to a server adds its tools.
    await use([...added()].filter(([key]) => !atFirst.has(key)).map(([, surface]) => surface))
    await use([...newServers(), ...timersOf()])
    // A timer may start one.
    await use(newServers())
    await finishDeferred()
  } finally {
    unshield()
  }
  return { errand: ofErrand, uses, unhandled, listeners: [...listeners.values()], presets: presets.map(({ name }) => name), ...(await describeConversations()) }
}
