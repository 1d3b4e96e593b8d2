// What gets registered with the host's services, by whom, and what the host turns down.
import { aroundOnce, aroundProvide, callerOf, entryOf, holderOf, idOf, lineageOf, runOf } from '../../internals.mjs'
import { stackHere } from '../floor/stacks.mjs'
import { faultOf, framesIn, rowsAbove } from './origins.mjs'

/** @typedef {[kind: string, names: (first: any, second: any) => unknown]} Registration */

/** @param {any} definition */
const named = (definition) => definition.name ?? definition.id

/**
 * By service and method. A host that lacks one simply has nothing of that kind.
 * @type {Record<string, Record<string, Registration>>}
 */
const REGISTRATIONS = {
  tools: { register: ['tool', named] },
  commands: { register: ['command', named] },
  systemPrompt: {
    section: ['prompt section', named],
    context: ['prompt context', named],
    variable: ['prompt variable', (name) => name],
  },
  webServer: {
    register: ['route', (route) => (route.kind === 'prefix' ? `${route.path}*` : route.path)],
    registerUpgrade: ['socket route', (route) => route.path],
  },
  connection: { registerFetchRoute: ['route', (_owner, route) => route?.path] },
  llm: { registerAdapter: ['model provider', (providers) => providers] },
  skills: { register: ['skill', named] },
  web: { registerSearchProvider: ['search provider', named], registerFetchProvider: ['fetch provider', named] },
  shellEnv: { register: ['shell variables', named] },
}

/** @type {{ fiber: any, run: unknown, record: any }[]} */
const attempts = []

/**
 * A fiber drops what it had registered when it stops.
 * @param {(typeof attempts)[number]} attempt
 */
function isLive({ fiber, run, record }) {
  return !record.rejected && runOf(fiber) === run
}

/** @param {unknown} value */
function asJson(value) {
  try {
    return JSON.parse(JSON.stringify(value))
  } catch {
    return undefined
  }
}

/** @param {any} service Its methods and those of its classes. */
function methodsOf(service) {
  const names = []
  for (let holder = service; Object(holder) === holder && holder !== Object.prototype; holder = Object.getPrototypeOf(holder)) {
    names.push(...Object.entries(Object.getOwnPropertyDescriptors(holder)).filter(([, { value }]) => typeof value === 'function').map(([name]) => name))
  }
  return names
}

/**
 * @param {any} owner The object whose prototype chain has the method.
 * @param {string} method
 * @param {Registration} registration
 */
function watchMethod(owner, method, registration) {
  const holder = holderOf(owner, method)
  if (typeof holder?.[method] !== 'function') return
  aroundOnce(holder, method, recording(registration, holder === owner ? undefined : method))
}

/**
 * A plugin may put a method of its own on the service, and pass every other plugin's registrations on as itself.
 * @param {any} service
 * @param {string} [method] If it is one of the service's class.
 */
function originOf(service, method) {
  const [entry, lines] = [entryOf(callerOf(service)), stackHere().split('\n')]
  const standIn = method && Object.getOwnPropertyDescriptor(service, method)?.value
  const isStandIn = (/** @type {string} */ line) => [method, standIn.name].includes(/([\w$]+)]? \(/.exec(line)?.[1]) && framesIn(line).length > 0
  const at = standIn ? lines.findLastIndex(isStandIn) : -1
  const isRelaysRow = at >= 0 && lines[at].includes(`/node_modules/${lineageOf(entry)[0]?.name}/`)
  return { rows: isRelaysRow ? [] : rowsAbove(entry), frames: framesIn(lines.slice(at + 1).join('\n')) }
}

/**
 * @param {Registration} registration
 * @param {string} [method]
 * @returns {import('../../internals.mjs').Wrapper}
 */
function recording([kind, namesOf], method) {
  return (proceed, args, service) => {
    const fiber = callerOf(service)
    const origin = originOf(service, method)
    const schema = kind === 'tool' ? asJson({ parameters: args[0]?.parameters, output: args[0]?.output?.schema }) : kind === 'command' ? asJson(args[0]?.input) : undefined
    const methods = kind === 'service' ? methodsOf(args[1]) : undefined
    /** @param {object} [rejected] */
    const note = (rejected) => {
      for (const name of [args[0] && namesOf(args[0], args[1])].flat().map(String)) {
        const taken = rejected && attempts.find((other) => other.record.kind === kind && other.record.name === name && isLive(other))
        const heldBy = taken && { rows: taken.record.rows, frames: taken.record.frames }
        attempts.push({ fiber, run: runOf(fiber), record: { kind, name, ...origin, fiber: idOf(fiber), schema, methods, rejected, held_by: heldBy } })
      }
    }
    let result
    try {
      result = proceed()
    } catch (error) {
      note(faultOf(error))
      throw error
    }
    note()
    return result
  }
}

/** @param {any} root The root context. */
export function watchContributions(root) {
  const provide = recording(['service', (name) => name])
  aroundProvide(root, (proceed, args, self) => {
    const [name, service] = args
    const result = provide(proceed, args, self)
    for (const [method, registration] of Object.entries(REGISTRATIONS[name] ?? {})) watchMethod(service, method, registration)
    return result
  })
}

export function describeContributions() {
  return attempts.filter((attempt) => attempt.record.rejected || isLive(attempt)).map((attempt) => attempt.record)
}
