// What gets registered with the host's services, by whom, and what the host turns down.
import { callers, faultOf, rowsAbove } from './origins.mjs'

/** @typedef {[kind: string, names: (first: any) => unknown]} Registration */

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
  llm: { registerAdapter: ['model provider', (providers) => providers] },
  skills: { register: ['skill', named] },
  web: { registerSearchProvider: ['search provider', named], registerFetchProvider: ['fetch provider', named] },
  shellEnv: { register: ['shell variables', named] },
}

/** @type {{ fiber: any, run: unknown, record: any }[]} */
const attempts = []
const wrapped = new WeakSet()

/**
 * A fiber takes a new store each time it starts, and drops what it had registered when it stops.
 * @param {(typeof attempts)[number]} attempt
 */
function isLive({ fiber, run, record }) {
  return !record.rejected && fiber?.store === run
}

/** @param {unknown} value */
function asJson(value) {
  try {
    return JSON.parse(JSON.stringify(value))
  } catch {
    return undefined
  }
}

/**
 * @param {any} owner The object whose prototype chain has the method.
 * @param {string} method
 * @param {Registration} registration
 * @param {(args: any[]) => void} [afterwards]
 */
function watchMethod(owner, method, [kind, namesOf], afterwards) {
  let holder = owner
  while (holder && !Object.hasOwn(holder, method)) holder = Object.getPrototypeOf(holder)
  const original = holder?.[method]
  if (typeof original !== 'function' || wrapped.has(original)) return

  /**
   * @this {any}
   * @param {any[]} args
   */
  function recording(...args) {
    // Cordis gives a service method the context of its caller.
    const fiber = this?.ctx?.fiber
    const origin = { rows: rowsAbove(fiber?.entry), frames: callers() }
    const schema = kind === 'tool' ? asJson({ parameters: args[0]?.parameters, output: args[0]?.output?.schema }) : undefined
    /** @param {object} [rejected] */
    const note = (rejected) => {
      for (const name of [args[0] && namesOf(args[0])].flat().map(String)) {
        const taken = rejected && attempts.find((other) => other.record.kind === kind && other.record.name === name && isLive(other))
        const heldBy = taken && { rows: taken.record.rows, frames: taken.record.frames }
        attempts.push({ fiber, run: fiber?.store, record: { kind, name, ...origin, fiber: fiber?.uid, schema, rejected, held_by: heldBy } })
      }
    }
    let result
    try {
      result = original.apply(this, args)
    } catch (error) {
      note(faultOf(error))
      throw error
    }
    note()
    afterwards?.(args)
    return result
  }
  wrapped.add(recording)
  // Reflect leaves a frozen service as it is, where an assignment would throw into its provider.
  Reflect.set(holder, method, recording)
}

/** @param {any} root The root context. */
export function watchContributions(root) {
  watchMethod(Object.getPrototypeOf(root.reflect), 'provide', ['service', (name) => name], ([name, service]) => {
    for (const [method, registration] of Object.entries(REGISTRATIONS[name] ?? {})) watchMethod(service, method, registration)
  })
}

export function describeContributions() {
  return attempts.filter((attempt) => attempt.record.rejected || isLive(attempt)).map((attempt) => attempt.record)
}
