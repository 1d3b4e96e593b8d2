// Runs in the page, in a scope of its own, before its scripts. Follows the client's plugin tree and its slots.
const page = /** @type {any} */ (globalThis)
const STATES = ['pending', 'loading', 'active', 'failed', 'disposed', 'loading']
const FAILED = 3
/** @type {any} */
let modules
/** @type {any} */
let slots
let steps = 0
/** @type {Set<string>} */
const importing = new Set()
/** @type {Map<string, unknown>} Some loaders forget an entry that has failed. */
const failures = new Map()
/** @type {Map<any, string>} */
const fibers = new Map()
/** @type {Set<{ slot: string, entry?: string, component?: unknown, stack: string }>} */
const uses = new Set()

/**
 * @param {any} owner
 * @param {string} name
 * @param {(proceed: () => any, args: any[], self: any) => any} wrapper
 */
const around = (owner, name, wrapper) => {
  const original = owner?.[name]
  if (!original) return
  owner[name] = function (/** @type {any[]} */ ...args) {
    return wrapper(() => original.apply(this, args), args, this)
  }
}

/** @param {string} name */
const fail = (name) => (/** @type {unknown} */ error) => {
  if (!failures.has(name)) failures.set(name, error)
}

/** @param {any} fiber */
const isNested = (fiber) => fiber.parent.fiber.entry === fiber.entry

/** @param {any} root */
const watchTree = (root) => {
  root.on('internal/plugin', (/** @type {any} */ fiber) => fibers.has(fiber) || fibers.set(fiber, page.dshrigErrors.stack()), { global: true })
  root.on('internal/status', (/** @type {any} */ fiber) => {
    steps += 1
    if (fiber.state === FAILED && fiber.entry && !isNested(fiber)) fail(fiber.entry.options.name)(fiber['_error'])
  }, { global: true })
}

/**
 * @param {Parameters<typeof uses.add>[0]} use
 * @param {() => void} dispose
 */
const keepUntil = (use, dispose) => {
  uses.add(use)
  return () => {
    uses.delete(use)
    dispose()
  }
}

/** @param {any} core The prototype of the slot registry. */
const watchSlots = (core) => {
  around(core, 'register', (proceed, [options, component], self) => {
    slots = self
    const entry = String(options.id ?? options.key ?? '')
    return keepUntil({ slot: String(options.name), entry, component, stack: page.dshrigErrors.stack() }, proceed())
  })
  around(core, 'subscribeDeclaration', (proceed, [slot]) => keepUntil({ slot: String(slot), stack: page.dshrigErrors.stack() }, proceed()))
  around(core, 'reportEntryError', (proceed, [slot, entry, error]) => {
    const use = [...uses].find((one) => one.slot === slot && one.component === entry.component)
    page.dshrigErrors.keep('render', error, use?.stack, slot)
    return proceed()
  })
}

/** @param {any} loader The page's module loader, which is handed the libraries that the client is made of. */
const watchModules = (loader) => around(loader, 'create', (create, [{ staticModules }]) => {
  let isWatched = false
  around(staticModules['@deepseek-ai/cordis'].RegistryService.prototype, 'plugin', (proceed, _args, { ctx }) => {
    if (!isWatched) watchTree(ctx.root)
    isWatched = true
    return proceed()
  })
  watchSlots(staticModules['@deepseek-ai/dsh-client-ui-slots']?.SlotCore?.prototype)
  modules = create()
  around(modules, 'import', (proceed, [name]) => {
    const loading = proceed()
    importing.add(name)
    loading.catch(fail(name)).finally(() => importing.delete(name))
    return loading
  })
  return modules
})

/** @param {any} fiber */
const waitingFor = (fiber) => (fiber?.state === 0 ? Object.keys(fiber.inject).filter((name) => !fiber['_store'][name]) : [])

const liveFibers = () => [...fibers.keys()].filter((fiber) => fiber.uid !== null && fiber.entry)

const parts = () => {
  const live = liveFibers()
  const halves = (modules?.manifest.plugins ?? []).map((/** @type {{ id: string }} */ { id }) => {
    const fiber = live.find((one) => !isNested(one) && one.entry.options.name === id)
    const hasFailed = failures.has(id) && !(fiber?.state < FAILED)
    const state = hasFailed ? 'failed' : fiber ? STATES[fiber.state] : importing.has(id) ? 'loading' : 'disposed'
    return { package: id, state, fault: hasFailed ? page.dshrigErrors.tell(failures.get(id)) : undefined, waiting_for: waitingFor(fiber) }
  })
  const nested = live.filter(isNested).map((fiber) => ({
    package: fiber.entry.options.name,
    nested: true,
    stack: fibers.get(fiber),
    state: STATES[fiber.state],
    fault: fiber.state === FAILED ? page.dshrigErrors.tell(fiber['_error']) : undefined,
    waiting_for: waitingFor(fiber),
  }))
  return [...halves, ...nested]
}

const slotUses = () => [...uses].flatMap(({ slot, entry, stack }) => {
  const state = slots?.spec(slot) ? 'filled' : 'missing'
  // A use with no entry is a wait for the slot, which says nothing once the slot is there.
  return (entry === undefined) === (state === 'missing') ? [{ slot, state, entry, stack }] : []
})

/** @type {unknown} */
let moduleLoader
Object.defineProperty(page, '__ModuleLoader__', {
  configurable: true,
  get: () => moduleLoader,
  set(value) {
    moduleLoader = value
    watchModules(value)
  },
})

// Drawn without a graphics card, a spinner takes as much processor time as the client does.
const stillness = new page.CSSStyleSheet()
stillness.replaceSync('*, ::before, ::after { animation-duration: 0s !important; transition-duration: 0s !important }')
page.document.adoptedStyleSheets.push(stillness)

page.dshrigTree = {
  pulse() {
    const splash = page.document.querySelector('[data-dsh-boot]')
    return {
      steps,
      timers: page.dshrigErrors.timers(),
      isLoading: importing.size > 0 || liveFibers().some((fiber) => !isNested(fiber) && STATES[fiber.state] === 'loading'),
      isUp: steps > 0 && !splash,
      // The splash screen trades its spinner for the reason.
      refusal: splash && !splash.querySelector('[data-dsh-boot-spinner]') ? String(splash.innerText) : undefined,
    }
  },
  describe: () => ({ parts: parts(), slots: slotUses(), ...page.dshrigErrors.describe() }),
}
