// The stage: use all that the plugins contribute, one kind after another.
import { syncBuiltinESMExports } from 'node:module'
import { onService } from '../../internals.mjs'
import { describeContributions } from '../../trial/probe/contributions.mjs'
import { wrapListeners } from '../../trial/probe/listeners.mjs'
import { settings } from '../../trial/probe/settings.mjs'
import { waitOncePerLine } from '../turn/deferred.mjs'
import { bounded, clock, shieldHost, unhandled } from './attempt.mjs'
import { askForApproval, presetsOf, useCommands, usePresets, useProviders, useSkills, watchPresetFolders, watchPresetService } from './conversations.mjs'
import { useRoutes } from './routes.mjs'
import { timersOf, useTimers } from './timers.mjs'
import { useTools } from './tools.mjs'

/** @typedef {import('./attempt.mjs').Surface} Surface */

// No call starts after this many timeouts, so that the stage ends before the probe takes it for hung.
const TIMEOUTS_IN_ALL = 3
const MANY_CALLS = new Set(['tool', 'route'])
/** @type {Record<string, import('./attempt.mjs').Driver>} Routes come late, when there is something for them to show. */
const DRIVERS = { tool: useTools, command: useCommands, skill: useSkills, 'model provider': useProviders, preset: usePresets, route: useRoutes, timer: useTimers }

/** @type {Map<string, import('../../trial/probe/listeners.mjs').Act & { ran: boolean }>} */
const listeners = new Map()

export function preload() {
  watchPresetFolders()
  syncBuiltinESMExports()
}

/** @param {any} root */
export function prepare(root) {
  onService(root, (name, service) => void (name === 'agentPresets' && service && watchPresetService(service)))
  wrapListeners((listener, origin) => {
    const place = JSON.stringify(origin)
    const entry = listeners.get(place) ?? { ...origin, ran: false }
    listeners.set(place, entry)
    return new Proxy(listener, { apply: (target, self, args) => ((entry.ran = true), Reflect.apply(target, self, args)) })
  })
}

/**
 * @param {string} pattern With `*` for any text.
 * @param {string} name
 */
const matches = (pattern, name) => new RegExp(`^${pattern.split('*').map(Reflect.get(RegExp, 'escape')).join('.*')}$`).test(name)

/**
 * @param {any} root
 * @param {{ plugins: { folder: string, rows: string[] }[], excluded: string[], scripted: string[] }} planned
 */
export async function run(root, { plugins, excluded, scripted }) {
  const isPlugins = (/** @type {Surface} */ { frames, rows }) => frames.length > 0 || plugins.some((plugin) => rows?.some((row) => plugin.rows.includes(row)))
  const presets = await presetsOf(root)
  const added = [...describeContributions().filter((one) => !one.rejected), ...presets].filter(isPlugins)
  /** @type {object[]} */
  const uses = []
  const keep = (/** @type {Surface} */ { kind, name, rows, frames }, /** @type {import('./attempt.mjs').Result} */ result) =>
    uses.push({ kind, name, rows, frames, ...bounded(result) })
  const unshield = shieldHost(root)
  try {
    if ([...listeners.values()].some(({ event }) => event.startsWith('approval/'))) await askForApproval(root)
    for (const [kind, drive] of Object.entries(DRIVERS)) {
      // What each conversation gets of its own is there once for each.
      const distinct = new Map(added.filter((one) => one.kind === kind).map((one) => [one.name, one]))
      const surfaces = (kind === 'timer' ? timersOf() : [...distinct.values()]).filter((surface) => {
        const isScripted = scripted.some((one) => matches(`${kind} ${surface.name}`, one))
        const outcome = excluded.some((pattern) => matches(pattern, surface.name)) ? 'excluded' : isScripted && 'scripted'
        if (outcome) keep(surface, { outcome })
        return !outcome
      })
      const left = new Set(surfaces)
      const hasTime = () => clock.spentMs <= settings.stallMs * TIMEOUTS_IN_ALL
      const finishDeferred = MANY_CALLS.has(kind) ? waitOncePerLine(root) : undefined
      for await (const [surface, result] of hasTime() ? drive(root, surfaces) : []) {
        keep(surface, result)
        left.delete(surface)
        if (!hasTime()) break
      }
      await finishDeferred?.()
      for (const surface of left) keep(surface, { outcome: 'untried' })
    }
  } finally {
    unshield()
  }
  return { uses, unhandled, listeners: [...listeners.values()], presets: presets.map(({ name }) => name) }
}
