// All that dshrig knows of a host beyond its plugin API: private fields, patched prototypes, state numbers, and
// calls whose shape differs between releases. `trial/probe/calibration.mjs` tries them on each host.
// It imports nothing, because it also runs in the web UI's page and in ported plugins.
// What it knows of that page is in `checks/browser/page-internals.mjs`.

/** @typedef {(proceed: () => any, args: any[], self: any) => any} Wrapper May change the arguments before it proceeds. */
/** @typedef {'pending' | 'loading' | 'active' | 'failed' | 'disposed'} State */

/** @type {State[]} Unloading counts as loading: either way the fiber is on the move. */
const STATES = ['pending', 'loading', 'active', 'failed', 'disposed', 'loading']
const ROOT_ROW = 'include'
const EVERYWHERE = { global: true }
// Releases number `warn` and `info` differently, and both lie at or below this.
const ALL_BUT_DEBUG = 2
const DEBUG = 3
// These wait for other fibers, whose own disposers are the ones to name.
const WAITS_FOR_OTHERS = /^ctx\.(plugin|provide)\(/

/** The host is not as this module expects, which is dshrig's fault and nobody else's. */
export class Unreadable extends Error {}

/**
 * @template T
 * @param {T} value
 * @param {string} what
 */
export function need(value, what) {
  if (!value) throw new Unreadable(`it does not find ${what}`)
  return value
}

// Patching

/**
 * @param {any} owner
 * @param {string} method
 * @returns {any} The object in the prototype chain that has the method.
 */
export function holderOf(owner, method) {
  let holder = owner
  while (holder && !Object.hasOwn(holder, method)) holder = Object.getPrototypeOf(holder)
  return holder
}

/**
 * @param {any} holder
 * @param {string} method
 * @param {Wrapper} wrapper
 * @returns {() => void} Undoes it.
 */
export function around(holder, method, wrapper) {
  const original = holder?.[method]
  need(typeof original === 'function', `the method ${method}()`)
  // Reflect leaves a frozen service as it is, where an assignment would throw into its provider.
  Reflect.set(holder, method, new Proxy(original, {
    apply: (target, self, args) => wrapper(() => Reflect.apply(target, self, args), args, self),
  }))
  return () => void Reflect.set(holder, method, original)
}

const wrapped = new WeakSet()

/**
 * For a method that is met again with each instance of its class.
 * @param {any} holder
 * @param {string} method
 * @param {Wrapper} wrapper
 */
export function aroundOnce(holder, method, wrapper) {
  if (wrapped.has(holder?.[method])) return
  around(holder, method, wrapper)
  wrapped.add(holder[method])
}

/**
 * For every instance of the service's class, on a host that has the method at all.
 * @param {any} service
 * @param {string} method
 * @param {Wrapper} wrapper
 */
export function aroundIfThere(service, method, wrapper) {
  const holder = holderOf(service, method)
  return holder ? around(holder, method, wrapper) : () => {}
}

// Contexts and services

/**
 * Releases differ in where a context keeps its root, but the root's fiber is always its own parent.
 * @param {any} ctx
 */
export function rootOf(ctx) {
  let { fiber } = ctx
  while (fiber.parent.fiber !== fiber) fiber = fiber.parent.fiber
  return fiber.ctx
}

/**
 * The host keeps its root context to itself, until it mounts its first plugin there.
 * @param {any} cordis The host's own copy of the module.
 * @param {(ctx: any) => void} listener Gets the context of that call, before it goes ahead.
 */
export function onFirstPlugin(cordis, listener) {
  const undo = around(cordis.RegistryService?.prototype, 'plugin', (proceed, _args, registry) => {
    undo()
    listener(registry.ctx)
    return proceed()
  })
}

/** @param {any} service As `this` of one of its methods, where Cordis gives it the context of the caller. */
export const callerOf = (service) => service?.ctx?.fiber

/** @type {(root: any, wrapper: Wrapper) => void} Its arguments are the name and the service. */
export const aroundProvide = (root, wrapper) => void around(holderOf(root.reflect, 'provide'), 'provide', wrapper)

/** @type {(root: any, wrapper: Wrapper) => void} Its arguments are the event and the listener. */
export const aroundListen = (root, wrapper) => void around(holderOf(root.events, 'on'), 'on', wrapper)

/** @type {(root: any, wrapper: Wrapper) => void} Its `self` is the fiber, and its result the disposer. */
export const aroundEffect = (root, wrapper) => void around(holderOf(root.fiber, 'effect'), 'effect', wrapper)

/** @type {(root: any, listener: (name: string, service: any) => void) => () => void} */
export const onService = (root, listener) => root.on('internal/service', listener, EVERYWHERE)

/** @type {(root: any, listener: (event: string | symbol) => void) => () => void} */
export const onListen = (root, listener) => root.on('internal/listener', listener)

/** @type {(root: any, listener: (event: string, args: unknown[]) => void) => () => void} */
export const onDispatch = (root, listener) =>
  root.on('internal/dispatch', (/** @type {unknown} */ _mode, /** @type {string} */ event, /** @type {unknown[]} */ args) => listener(event, args), EVERYWHERE)

/** @type {(root: any, listener: (event: string) => void) => () => void} Before the listeners of each event that they must pass on. */
export const onWaterfall = (root, listener) =>
  root.on('internal/dispatch', (/** @type {unknown} */ mode, /** @type {string} */ event) => void (mode === 'waterfall' && listener(event)), EVERYWHERE)

/**
 * @param {any} root
 * @returns {{ name: string, value: any, fiber: any }[]}
 */
export function servicesOf(root) {
  const store = need(root.reflect.store, 'the services')
  return Reflect.ownKeys(store).map((key) => store[key]).map(({ name, value, fiber, ctx }) => ({ name, value, fiber: fiber ?? ctx.fiber }))
}

/** @type {(root: any) => string[]} What services lend to every context, such as `on` and `effect`. */
export const mixinsOf = (root) => Object.keys(root.reflect.props).filter((name) => root.reflect.props[name].type === 'accessor')

/** @param {any} value */
export const isContext = (value) => Boolean(value[Symbol.for('cordis.is')])

/** @param {any} value Perhaps behind the proxy in which Cordis hands out a service. */
export const unproxied = (value) => value[Symbol.for('cordis.original')] ?? value

/**
 * @param {any} root
 * @param {(message: { type: string, args: unknown[], name: string }, fiber: any) => void} listener
 */
export function onLog(root, listener, withDebug = false) {
  root.logger.exporter({
    levels: { default: withDebug ? DEBUG : ALL_BUT_DEBUG },
    export: (/** @type {any} */ message) => listener(message, message.fiber?.deref()),
  })
}

/**
 * @param {any} root
 * @param {() => unknown} instead
 */
export const replaceShutdown = (root, instead) => around(root.fiber, 'dispose', instead)

/**
 * Older hosts give no sign of readiness but a loader with nothing left to do.
 * @param {any} root
 * @returns {Promise<unknown>}
 */
export function readiness(root) {
  const sign = root.get('appReady')
  return sign ? new Promise((resolve) => sign.onReady(resolve)) : Promise.resolve()
}

/**
 * The headless app starts its one turn as soon as it can. The probe's own turn takes its place.
 * @param {any} root
 */
export function holdHeadlessRun(root) {
  onService(root, (name, service) => {
    if (name !== 'agents' || !service) return
    aroundOnce(holderOf(service, 'create'), 'create', (proceed, _args, self) =>
      (entryOf(callerOf(self))?.options.name === '@deepseek-ai/dsh-headless' ? new Promise(() => {}) : proceed()))
  })
}

// Fibers

/** @type {(root: any) => any[]} */
export const fibersOf = (root) => [...root.registry.values()].flatMap((runtime) => Array.from(runtime.fibers))

/** @type {(fiber: any) => State} */
export const stateOf = (fiber) => need(STATES[fiber.state], `what a fiber's state ${fiber.state} means`)

/** @param {any} fiber */
export const isRunning = (fiber) => fiber?.state < STATES.indexOf('failed')

/** @param {any} fiber */
export const isDisposed = (fiber) => fiber.uid === null

/** @type {(fiber: any) => number | undefined} */
export const idOf = (fiber) => fiber?.uid

/** @param {any} fiber */
export const parentOf = (fiber) => fiber.parent.fiber

/** @type {(fiber: any) => unknown} Why it failed. */
export const errorOf = (fiber) => fiber['_error']

/** @type {(fiber: any) => Promise<void> | undefined} The start or stop that is under way. */
export const transitionOf = (fiber) => fiber.inertia

/** @type {(fiber: any) => unknown} Something that is new each time it starts, and nothing once it has stopped. */
export const runOf = (fiber) => fiber?.committed ?? fiber?.store

/** @type {(fiber: any) => string[]} */
export const injectOf = (fiber) => Object.keys(fiber?.inject ?? {})

/** @param {any} fiber */
export const waitingFor = (fiber) => (fiber && stateOf(fiber) === 'pending' ? injectOf(fiber).filter((name) => !fiber['_store'][name]) : [])

/** @type {(fiber: any) => { name?: string, Config?: any }} */
export const pluginOf = (fiber) => fiber?.runtime ?? {}

/** @type {(root: any, listener: (fiber: any) => void) => () => void} */
export const onFiber = (root, listener) =>
  root.on('internal/plugin', (/** @type {any} */ fiber) => void (isDisposed(fiber) || listener(fiber)), EVERYWHERE)

/** @type {(root: any, listener: (fiber: any) => void) => () => void} */
export const onStateChange = (root, listener) => root.on('internal/status', listener, EVERYWHERE)

/**
 * Mounts a plugin as the loader does a row, whose own `inject` is added before the fiber looks for its services.
 * @param {any} cordis
 * @param {any} root
 * @param {unknown} plugin
 * @param {{ config?: unknown, inject?: unknown }} row
 * @returns {any} Its fiber.
 */
export function mountAsRow(cordis, root, plugin, { config, inject }) {
  const stop = onFiber(root, (fiber) => {
    stop()
    cordis.Inject.resolve(inject, fiber.inject)
  })
  return root.plugin(plugin, config).ctx.fiber
}

/**
 * @param {any} fiber
 * @param {(dispose: () => unknown) => () => unknown} follow Gives what to call in place of each of its own disposers.
 */
export function followDisposers(fiber, follow) {
  around(need(fiber['_disposables'], "a fiber's disposers"), 'clear', (clear) =>
    clear().map((/** @type {any} */ one) => (WAITS_FOR_OTHERS.test(one[Symbol.for('cordis.effect')]?.label) ? one : follow(one))))
}

// The loader's entries, one for each row

/** @param {any} fiber The row that it belongs to, at any depth. */
export const entryOf = (fiber) => fiber?.entry

/** @param {any} fiber Whether it is the row itself, and not something that the row has started. */
export const isRow = (fiber) => Boolean(fiber.entry) && parentOf(fiber).entry !== fiber.entry

/**
 * @param {any} entry
 * @returns {{ id: string, name: string }[]} Its options, then those of the rows that it is nested in.
 */
export function lineageOf(entry) {
  const rows = []
  for (let row = entry; row?.parent; row = row.parent.ctx.fiber.entry) rows.push(row.options)
  return rows
}

/** @type {(loader: any) => any[]} */
export const entriesOf = (loader) => [...(loader?.entries() ?? [])].filter((entry) => entry.id !== ROOT_ROW)

/** @param {any} entry */
export const isImporting = (entry) => Boolean(entry['_initTask'])

/** @param {any} loader */
export const isLoading = (loader) => loader?.getTasks().length > 0

/** @param {any} root Where a row of a profile is mounted, and so reads `ctx.loader` without injecting it. */
export const rowContext = (root) => root.get('loader')?.root.ctx ?? root

/** @param {any[]} entries Unless a row is marked as disabled, the loader writes its end to the profile and reloads. */
export function disposeEntries(entries) {
  for (const { options } of entries) options.disabled = true
  return entries.map(async (entry) => entry.fiber?.dispose())
}

/** @type {(root: any, listener: (loader: any, entry: any) => void) => () => void} */
export const onEntry = (root, listener) => root.on('loader/entry-init', (/** @type {any} */ entry) => listener(entry.loader, entry), EVERYWHERE)

/** @param {any} group Rows that a plugin creates at run time keep their errors: the plugin may handle them. */
const isProfiles = (group) => group.tree.ctx.fiber.entry?.options.id === ROOT_ROW

/**
 * Tells of what some loaders only log. Others roll every row back at the first failure, which would hide all the
 * rest, so the failure of a profile's row goes no further than here.
 * @param {any} root
 * @param {object} listeners
 * @param {(name: string, loading: Promise<unknown>) => void} listeners.onImport
 * @param {(entry: any, error: unknown) => void} listeners.onFailure
 * @param {(entry: any, error: unknown) => void} listeners.onRefusal The loader made no entry, so this is a likeness of one.
 */
export function watchEntries(root, { onImport, onFailure, onRefusal }) {
  /** @type {Wrapper} */
  const load = (proceed, [name]) => {
    const loading = proceed()
    if (loading instanceof Promise) onImport(name, loading)
    return loading
  }
  /** @type {Wrapper} */
  const create = (proceed, [options], group) => {
    const creating = proceed()
    creating.catch((/** @type {unknown} */ error) => {
      if (isProfiles(group) && !group.tree.store[options?.id]) onRefusal({ options: { ...options }, parent: group }, error)
    })
    return creating
  }
  /** @type {Wrapper} */
  const init = async (proceed, _args, entry) => {
    aroundOnce(entry.parent.tree, 'import', load)
    aroundOnce(holderOf(entry.parent, 'create'), 'create', create)
    try {
      await proceed()
    } catch (error) {
      onFailure(entry, /** @type {any} */ (error)?.cause ?? error)
      if (!isProfiles(entry.parent)) throw error
    }
  }
  onEntry(root, (_, entry) => aroundOnce(holderOf(entry, 'init'), 'init', init))
}

// Patches

/**
 * @param {any} include The host's module.
 * @param {() => Promise<any>} importYaml Its copy of js-yaml, for a release that exports no parser.
 * @returns {Promise<(text: string) => any>}
 */
export async function patchParser(include, importYaml) {
  if (include.parseEntryYaml) return include.parseEntryYaml
  const [yaml, schema] = [await importYaml(), need(include.entryListSchema, 'the parser of patches')]
  return (text) => yaml.load(text, { schema })
}

/**
 * @param {any} include The host's module.
 * @param {object[]} rows
 * @param {object[]} patches
 * @param {(format: string, ...words: string[]) => void} warn
 * @returns {any[]}
 */
export function patchedRows(include, rows, patches, warn) {
  const result = include.applyEntryPatches(rows, patches, warn)
  return Array.isArray(result) ? result : need(result.data, 'the patched rows')
}

// Tools

/** Where a release has one of these packages, no tool is listed or run until it is mounted. */
export const TOOL_RUNNERS = ['@deepseek-ai/dsh-tool-registry-native', '@deepseek-ai/dsh-tool-executor-native']

/**
 * @param {any} tools The service.
 * @param {unknown} [scope]
 * @returns {{ name: string, description: string, parameters: any }[]}
 */
export function toolSchemas(tools, scope) {
  if (tools.schemas) return tools.schemas(scope)
  need(tools.getAll, 'a way to list tools')
  return tools.getAll(scope).map((/** @type {any} */ { name, description, parameters }) => ({ name, description, parameters }))
}

/**
 * A service that leaves the running of tools to another plugin takes only batches, as a model writes them.
 * @param {any} tools The service.
 * @param {{ callId: string, name: string, arguments?: unknown, signal?: AbortSignal, agent?: unknown }} call
 * @returns {Promise<any>} The result of that one call.
 */
export async function executeTool(tools, call) {
  if (!tools.setRoot && !tools.setExecutor) return tools.execute(call)
  const { callId: id, name, arguments: given = {}, ...rest } = call
  const batch = await tools.execute({ ...rest, calls: [{ type: 'tool-call', id, name, arguments: JSON.stringify(given) }] })
  return { additionalContexts: batch.additionalContexts, concludesTurn: batch.concluded, ...batch.results[0].result }
}

// Other services

/**
 * @param {any} root
 * @param {string} origin
 * @returns {string} The address that signs a browser in. Hosts that ask for no sign-in have no other than the origin.
 */
export function entryUrl(root, origin) {
  const connection = root.get('connection')
  if (connection?.authenticatedUrl) return connection.authenticatedUrl(origin)
  /** @type {{ url: string, open?: boolean }[]} */
  const offers = []
  root.emit(root.get('webServer'), 'webserver/entry-url', `${origin}/`, offers)
  // A plugin may offer a page of its own, or the same one through a tunnel.
  return offers.find(({ url, open }) => open && url.startsWith(`${origin}/?`))?.url ?? origin
}

/** @type {(server: any, path: string, isSocket: boolean) => any} The registration whose handler would answer. */
export const routeFor = (server, path, isSocket) => (isSocket ? server.upgrades?.get(path) : server.match?.(path))

/** @type {(root: any, session: any) => string | undefined} */
export const fileOfSession = (root, session) => root.get('sessionPersistence')?.locate?.(session.header)?.path

/** @type {(session: any) => string | undefined} The one that the web app mounts when it reopens it. */
export function presetOfSession(session) {
  /** @type {any[]} */
  const events = session.snapshotEvents?.() ?? session.events
  return events.findLast(({ type }) => type === 'agent-preset/selected')?.data.agentPreset ?? session.header.agentPreset
}

/** @param {string} folder The name of a conversation's folder. */
export const sessionIdOf = (folder) => folder.replaceAll(/~([0-9A-F]{4})/gi, (_, code) => String.fromCharCode(Number.parseInt(code, 16)))

/**
 * @param {any} service The settings. A host that keeps them in the profile moves the old file there, unawaited.
 * @param {(moved: Promise<unknown>) => void} listener
 */
export function onSettingsImport(service, listener) {
  const holder = holderOf(service, 'importLegacyDocument')
  if (!holder) return
  aroundOnce(holder, 'importLegacyDocument', (proceed) => {
    const moving = proceed()
    listener(moving)
    return moving
  })
}

/** @type {(web: any) => Record<'search' | 'fetch', Map<string, unknown>>} */
export const webProviders = (web) => ({
  search: need(web.searchProviders, 'the search providers'),
  fetch: need(web.fetchProviders, 'the fetch providers'),
})

/**
 * @param {any} connection The service.
 * @param {(channel: string, handler: Function) => Function} wrap Gives what to register in place of a channel's handler.
 */
export function onRpcChannel(connection, wrap) {
  aroundIfThere(connection, 'register', (proceed, args) => {
    if (typeof args[2] === 'function') args[2] = wrap(args[1], args[2])
    return proceed()
  })
}

/**
 * The gateway hands a page only the message.
 * @param {any} root
 * @param {(error: unknown) => void} listener
 */
export function onRemoteFailure(root, listener) {
  const undo = ['invoke', 'invokePrepared', 'prepareInvocation'].map((method) => aroundIfThere(root.get('typertGateway'), method, (proceed) => {
    const result = proceed()
    result.catch(listener)
    return result
  }))
  return () => undo.forEach((step) => step())
}

/**
 * @param {any} root
 * @returns {{ service: string, endpoint: string, schema: object }[]} What a page may call, with a schema of its arguments.
 */
export function remoteMethods(root) {
  const gateway = root.get('typertGateway')
  if (!gateway?.resolveDescriptor) return []
  const declared = root.get('typert').local.list().map((/** @type {any} */ one) => `${one.namespace}/${one.method}`)
  return [...new Set([...declared, ...gateway.collectSrcClaims()])].flatMap((endpoint) => {
    try {
      const { service, parameters, invocation } = gateway.resolveDescriptor(...endpoint.split('/'), endpoint)
      const wires = [...parameters, invocation].filter(({ wire }) => wire)
      const properties = Object.fromEntries(wires.map(({ wire, codec }) => [wire, (codec?.create?.() ?? codec?.schema)?.toJSONSchema?.({ io: 'input', unrepresentable: 'any' }) ?? {}]))
      return [{ service, endpoint, schema: { properties, required: Object.keys(properties) } }]
    } catch {
      // The host would say the same to a call.
      return []
    }
  })
}
