// Wires each member that the host has lost, and keeps the places in plugin code that read one.
import { dirname } from 'node:path'
import { pathToFileURL } from 'node:url'
import { aroundProvide, callerOf, onStateChange, stateOf } from '../../internals.mjs'
import { sitesBelow } from '../../trial/floor/stacks.mjs'
import { noteHindrance } from '../../trial/probe/company.mjs'
import { callers, framesIn } from '../../trial/probe/origins.mjs'
import { settings as probe } from '../../trial/probe/settings.mjs'
import { offsetAsWritten } from '../trace/stage.mjs'
import { holderFor, watchDefinitions, wire } from './wire.mjs'

/** @typedef {{ owner: string, module: string, member: string, static: boolean }} Removed */
/** @typedef {{ watched: Removed[], modules: Record<string, string> }} Settings */

// Cordis hands out services behind proxies of its own, and the wires of a class and its parent stack up.
const GO_BETWEENS = [pathToFileURL(dirname(probe.cordis)).href, new URL('.', import.meta.url).href]

/** @type {object[]} */
const reads = []
const places = new Set()
let atLoad = true

/** @param {Function} trap */
function userBelow(trap) {
  const user = sitesBelow(trap).find((site) => {
    const file = site.getFileName()
    return file && !GO_BETWEENS.some((prefix) => file.startsWith(prefix))
  })
  return { frames: framesIn(`  at ${user?.getFileName()}:${user?.getLineNumber()}`), offset: user?.getPosition() }
}

/** @type {import('./wire.mjs').OnUse} A plugin that puts the member back does so for its neighbours too. */
const notePolyfill = (trap) => noteHindrance(userBelow(trap))

/**
 * @param {number} index
 * @returns {import('./wire.mjs').OnUse}
 */
function recorder(index) {
  return (trap) => {
    const { frames: [frame], offset } = userBelow(trap)
    const place = `${frame?.path}:${offset}`
    if (!frame || places.has(place)) return
    places.add(place)
    reads.push({ wire: index, ...frame, offset: offsetAsWritten(frame.path, Number(offset)), at_load: atLoad })
  }
}

/** @param {Settings} settings */
export async function preload({ watched, modules }) {
  if (watched.length > 0) watchDefinitions()
  await Promise.all(Object.entries(modules).map(async ([specifier, url]) => {
    // A module that does not load has no instances to watch.
    const exported = await import(url).catch(() => ({}))
    for (const [index, { module, owner, member, static: isStatic }] of watched.entries()) {
      const holder = module === specifier && (isStatic ? exported[owner] : exported[owner]?.prototype)
      if (holder) wire(holder, member, recorder(index), notePolyfill)
    }
  }))
}

/**
 * @param {Removed[]} watched
 * @param {string} name
 * @param {any} service
 */
function wireService(watched, name, service) {
  for (const [index, { module, owner, member }] of watched.entries()) {
    if (module || owner !== name) continue
    const [first, second] = member.split('.')
    const holder = holderFor(second ? Object.getOwnPropertyDescriptor(service, first)?.value : service)
    if (holder) wire(holder, second ?? first, recorder(index), notePolyfill)
  }
}

/**
 * @param {any} root
 * @param {Settings} settings
 */
export function prepare(root, { watched }) {
  const owners = new Set(watched.map(({ owner }) => owner))
  /** @type {{ fiber: any, name: string, service: unknown }[]} */
  const provided = []
  aroundProvide(root, (proceed, [name, service], self) => {
    // A plugin's own service of that name has lost nothing.
    if (service && owners.has(name) && callers().length === 0) {
      wireService(watched, name, service)
      provided.push({ fiber: callerOf(self), name, service })
    }
    return proceed()
  })
  // A service is provided before its constructor has made the objects that it holds.
  onStateChange(root, (changed) => {
    for (const { fiber, name, service } of provided) {
      if (fiber === changed && stateOf(fiber) === 'active') wireService(watched, name, service)
    }
  })
}

/**
 * @param {any} _root
 * @param {Settings} settings
 */
export function run(_root, { watched }) {
  atLoad = false
  // The list keeps growing through the later stages, until the probe sends it.
  return { watched, reads }
}
