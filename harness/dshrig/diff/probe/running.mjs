// A row that writes down the services and tools of the running host, then ends it.
import { randomUUID } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import {
  entryOf, fibersOf, isContext, lineageOf, readiness, rootOf, servicesOf, stateOf, toolSchemas, unproxied,
} from '../../internals.mjs'
import { isNative, membersOf } from './members.mjs'

const GLOBAL = '(global)'
const QUIET_TURNS = 5
const TURN_MS = 20

/** @param {any} root */
async function settled(root) {
  await root.get('loader').await()
  for (let quiet = 0; quiet < QUIET_TURNS; ) {
    // oxlint-disable-next-line no-await-in-loop -- nested fibers give no common sign of being done
    await sleep(TURN_MS)
    quiet = fibersOf(root).some((fiber) => stateOf(fiber) === 'loading') ? 0 : quiet + 1
  }
}

/**
 * @param {any} service
 * @param {string} name
 * @param {Set<unknown>} services
 * @returns {object | undefined} The member's value, where it is a part of this service.
 */
function partOf(service, name, services) {
  try {
    const value = service[name]
    if (value instanceof Promise) value.catch(() => {})
    if (!value || typeof value !== 'object' || isContext(value)) return undefined
    const isCollection = value.constructor !== Object && isNative(value.constructor)
    return isCollection || services.has(unproxied(value)) ? undefined : value
  } catch {
    return undefined
  }
}

/**
 * @param {any} service
 * @param {Set<unknown>} services
 */
function serviceMembers(service, services) {
  if (Object(service) !== service) return {}
  const members = membersOf(service)
  for (const [name, member] of Object.entries(members)) {
    const part = member[0] !== 'method' && partOf(service, name, services)
    if (!part) continue
    member[0] = 'object'
    for (const [inner, found] of Object.entries(membersOf(part))) {
      // The data in a plain object is state, and its keys can differ from boot to boot.
      if (found[0] !== 'field' || found[1]) members[`${name}.${inner}`] = found
    }
  }
  return members
}

/**
 * @param {any} root
 * @param {boolean} inPresets
 */
function describeServices(root, inPresets) {
  const provided = servicesOf(root)
  const values = new Set(provided.map(({ value }) => value))
  return Object.fromEntries(provided.map(({ name, value, fiber }) => [name, {
    members: serviceMembers(value, values),
    row: lineageOf(entryOf(fiber))[0]?.id,
    module: lineageOf(entryOf(fiber))[0]?.name,
    only_in_presets: inPresets,
  }]))
}

/**
 * Some tools are registered only once an agent exists. None of these agents gets a message.
 * @param {any} root
 */
async function agentPerPreset(root) {
  const presets = root.get('agentPresets')
  /** @type {Record<string, unknown>} */
  const scopes = {}
  /** @type {Record<string, string>} */
  const failed = {}
  for (const { id } of await presets.list()) {
    try {
      // oxlint-disable-next-line no-await-in-loop -- in order, so that every boot sees the same
      const { agent } = await root.get('agents').create({
        sessionId: `session-${randomUUID()}`,
        agentOptions: root.get('agentDefaultModel')?.currentSelection(),
        meta: { cwd: process.cwd(), agentPreset: id },
        setup: async (/** @type {unknown} */ ctx) => void (await presets.mount(ctx, id)),
      })
      scopes[id] = agent
    } catch (error) {
      failed[id] = String(error).split('\n').slice(0, 2).join(' ')
    }
  }
  return { scopes, failed }
}

/**
 * @param {any} runtime
 * @param {Record<string, unknown>} scopes
 */
function describeTools(runtime, scopes) {
  /** @type {Record<string, Record<string, object>>} */
  const tools = {}
  for (const [preset, scope] of Object.entries({ [GLOBAL]: undefined, ...scopes })) {
    for (const { name, parameters } of toolSchemas(runtime, scope)) {
      tools[name] ??= {}
      tools[name][preset] = { parameters, output: runtime.get(name, scope)?.output?.schema }
    }
  }
  return tools
}

/** @param {any} root */
async function describe(root) {
  await readiness(root)
  await settled(root)
  const services = describeServices(root, false)
  const { scopes, failed } = await agentPerPreset(root).catch((error) => ({
    scopes: {},
    failed: { '(all)': String(error) },
  }))
  await settled(root)
  return {
    services: { ...describeServices(root, true), ...services },
    tools: describeTools(root.get('tools'), scopes),
    failed_presets: failed,
  }
}

/**
 * @param {any} ctx
 * @param {{ output: string }} config
 */
export function apply(ctx, { output }) {
  // Not awaited: the loader settles only once this row has started.
  void sleep(0).then(() => describe(rootOf(ctx))).catch(String).then((found) => {
    writeFileSync(output, JSON.stringify(found))
    process.kill(process.pid, 'SIGKILL')
  })
}
