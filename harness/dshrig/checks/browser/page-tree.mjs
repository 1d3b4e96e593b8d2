// Runs in the page, in a scope of its own, before its scripts. Follows the client's plugin tree and its slots.
import {
  around, entryOf, errorOf, isDisposed, isRow, isRunning, lineageOf, need, onFiber, onStateChange, rootOf, stateOf, waitingFor,
} from '../../internals.mjs'
import { clientPackages, idOfEntry, slotRegistry, splashOf, watchClient } from './page-internals.mjs'

const page = /** @type {any} */ (globalThis)
/** @type {any} */
let modules
/** @type {any} */
let slots
let steps = 0
/** @type {string | undefined} */
let unreadable
/** @type {Set<string>} */
const importing = new Set()
/** @type {Map<string, unknown>} Some loaders forget an entry that has failed. */
const failures = new Map()
/** @type {Map<any, string>} */
const fibers = new Map()
/** @type {Set<{ slot: string, entry?: string, component?: unknown, stack: string }>} */
const uses = new Set()
/** @type {object[]} The entries that a slot did not take. */
const rejections = []

/** @param {() => void} attempt */
const guarded = (attempt) => {
  try {
    attempt()
  } catch (/** @type {any} */ error) {
    unreadable ??= `in the web UI, ${error.message}`
  }
}

/** @param {string} name */
const fail = (name) => (/** @type {unknown} */ error) => {
  if (!failures.has(name)) failures.set(name, error)
}

/** @param {any} fiber */
const packageOf = (fiber) => lineageOf(entryOf(fiber))[0].name

/** @param {any} ctx */
const watchTree = (ctx) => {
  const root = rootOf(ctx)
  onFiber(root, (fiber) => fibers.set(fiber, page.dshrigErrors.stack()))
  onStateChange(root, (fiber) => guarded(() => {
    steps += 1
    if (!slots && (slots = slotRegistry(root))) watchSlots()
    page.dshrigUse.watch(root)
    if (stateOf(fiber) === 'failed' && isRow(fiber)) fail(packageOf(fiber))(errorOf(fiber))
  }))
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

const watchSlots = () => {
  around(slots, 'register', (proceed, [options, component]) => {
    const entry = idOfEntry({ options })
    const slot = String(options.name)
    let dispose
    try {
      dispose = proceed()
    } catch (error) {
      if (slots.spec(slot)) rejections.push({ slot, entry, state: 'rejected', stack: page.dshrigErrors.stack(), error: String(/** @type {any} */ (error)?.message) })
      throw error
    }
    guarded(() => page.dshrigUse.addEntry(slots, slot, entry))
    return keepUntil({ slot, entry, component, stack: page.dshrigErrors.stack() }, dispose)
  })
  around(slots, 'subscribeDeclaration', (proceed, [slot]) => keepUntil({ slot: String(slot), stack: page.dshrigErrors.stack() }, proceed()))
  around(slots, 'reportEntryError', (proceed, [slot, entry, error]) => {
    const use = [...uses].find((one) => one.slot === slot && one.component === entry.component)
    page.dshrigErrors.keep('render', error, use?.stack, slot)
    return proceed()
  })
}

/** @param {any} created */
const watchModules = (created) => {
  modules = created
  around(modules, 'import', (proceed, [name]) => {
    const loading = proceed()
    importing.add(name)
    loading.catch(fail(name)).finally(() => importing.delete(name))
    return loading
  })
}

const liveFibers = () => [...fibers.keys()].filter((fiber) => !isDisposed(fiber) && entryOf(fiber))

const parts = () => {
  const live = liveFibers()
  const halves = clientPackages(need(modules, 'its modules')).map((id) => {
    const fiber = live.find((one) => isRow(one) && packageOf(one) === id)
    // It may have started at a second try, when the page had already given up.
    const hasFailed = failures.has(id) && (!isRunning(fiber) || splashOf(page.document)?.refusal?.includes(id))
    const state = hasFailed ? 'failed' : fiber ? stateOf(fiber) : importing.has(id) ? 'loading' : 'disposed'
    return { package: id, state, fault: hasFailed ? page.dshrigErrors.tell(failures.get(id)) : undefined, waiting_for: waitingFor(fiber) }
  })
  const nested = live.filter((fiber) => !isRow(fiber)).map((fiber) => ({
    package: packageOf(fiber),
    nested: true,
    stack: fibers.get(fiber),
    state: stateOf(fiber),
    fault: stateOf(fiber) === 'failed' ? page.dshrigErrors.tell(errorOf(fiber)) : undefined,
    waiting_for: waitingFor(fiber),
  }))
  return [...halves, ...nested]
}

const slotUses = () => [...uses].flatMap(({ slot, entry, stack }) => {
  const state = slots?.spec(slot) ? 'filled' : 'missing'
  // A use with no entry is a wait for the slot, which says nothing once the slot is there.
  return (entry === undefined) === (state === 'missing') ? [{ slot, state, entry, stack, rivals: [...uses].filter((one) => one.slot === slot && one.entry && one.entry === entry && one.stack !== stack).map((one) => ({ stack: one.stack })) }] : []
})

watchClient(page, guarded, watchTree, watchModules)

// Drawn without a graphics card, a spinner takes as much processor time as the client does.
const stillness = new page.CSSStyleSheet()
stillness.replaceSync('*, ::before, ::after { animation-duration: 0s !important; transition-duration: 0s !important }')
// And drawing what nobody sees costs more than the moves do.
const veil = new page.CSSStyleSheet()
veil.replaceSync('html { opacity: 0 !important } * { backdrop-filter: none !important }')
page.document.adoptedStyleSheets.push(stillness, veil)

page.dshrigTree = {
  /** @param {boolean} isSeen */
  setSeen: (isSeen) => void (veil.disabled = isSeen),
  /** @param {string[]} urls Of the requests that are open. */
  pulse(urls) {
    const splash = splashOf(page.document)
    return {
      steps,
      ...page.dshrigErrors.waiters(urls),
      isLoading: importing.size > 0 || liveFibers().some((fiber) => isRow(fiber) && stateOf(fiber) === 'loading'),
      isUp: (steps > 0 || Boolean(unreadable)) && !splash,
      refusal: splash?.refusal,
    }
  },
  describe() {
    /** @type {{ parts: ReturnType<typeof parts>, slots: object[] }} */
    const found = { parts: [], slots: [] }
    guarded(() => {
      Object.assign(found, { parts: parts(), slots: [...slotUses(), ...rejections] })
      if (splashOf(page.document)) return
      need(found.parts.some(({ state }) => state === 'active'), 'its plugins')
      need(uses.size, 'its slots')
    })
    return { ...found, unreadable, ...page.dshrigErrors.describe() }
  },
}
