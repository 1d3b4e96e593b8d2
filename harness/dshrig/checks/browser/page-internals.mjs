// Runs in the page. All that dshrig knows of the web UI beyond its plugin API.
import { around, aroundIfThere, holderOf, isContext, onFirstPlugin, servicesOf, unproxied } from '../../internals.mjs'

/** @typedef {import('../../internals.mjs').Wrapper} Wrapper */
/** @typedef {{ name: string, make: () => unknown, isAwaited?: boolean }} Move `isAwaited`: the page has its data when `make` has ended. */

// How it starts

/**
 * @param {any} page Its global object, before any script has run.
 * @param {(attempt: () => void) => void} guarded Runs each touch, so that its failure does not become the page's.
 * @param {(ctx: any) => void} onContext As for `onFirstPlugin`.
 * @param {(modules: any) => void} onModules Gets what imports the plugins' browser halves.
 */
export function watchClient(page, guarded, onContext, onModules) {
  /** @type {Wrapper} */
  const create = (proceed, [options]) => {
    guarded(() => onFirstPlugin(options.staticModules['@deepseek-ai/cordis'], (ctx) => guarded(() => onContext(ctx))))
    const modules = proceed()
    guarded(() => onModules(modules))
    return modules
  }
  /** @type {unknown} */
  let loader
  Object.defineProperty(page, '__ModuleLoader__', {
    configurable: true,
    get: () => loader,
    set(value) {
      loader = value
      guarded(() => around(value, 'create', create))
    },
  })
}

/** @type {(modules: any) => string[]} The packages that have a browser half. */
export const clientPackages = (modules) => modules.manifest.plugins.map((/** @type {any} */ { id }) => id)

/**
 * Found through the service, as its class is part of the page in some releases and a plugin in others.
 * @param {any} root
 * @returns {any} The registry of slots, once there is one.
 */
export function slotRegistry(root) {
  const service = servicesOf(root).find(({ name }) => name === 'slots')?.value
  return Object.values(service ?? {}).find((part) => part && !isContext(part) && holderOf(part, 'subscribeDeclaration'))
}

/**
 * @param {any} document
 * @returns {{ refusal?: string } | undefined} Nothing once it is gone. It trades its spinner for the reason to give up.
 */
export function splashOf(document) {
  const splash = document.querySelector('[data-dsh-boot]')
  if (!splash) return undefined
  return splash.querySelector('[data-dsh-boot-spinner]') ? {} : { refusal: String(splash.innerText) }
}

// What the page shows

/**
 * @param {any} slots The registry.
 * @param {string} slot
 * @returns {any[]}
 */
export const entriesIn = (slots, slot) => [...slots.entries(slot)]

/** @param {any} entry Empty in a slot that takes only one. */
export const idOfEntry = ({ options }) => String(options.id ?? options.key ?? '')

/** @type {(entry: any) => string} In a slot that chooses by it, such as the name of the tool whose calls it shows. */
export const keyOfEntry = ({ options }) => options.key

/** @type {(entry: any, slot: string) => boolean} Whether the slot lies inside that entry. */
export const declares = (entry, slot) => Boolean(entry.children?.[slot])

/** @type {(slots: any, slot: string) => boolean} */
export const needsConversation = (slots, slot) => slot.startsWith('conversation') || slots.spec(slot)?.scope === 'session'

/** @param {string} slot */
export const isInSettings = (slot) => slot.startsWith('settings.')

/** @type {(element: any, prefix: string) => any} React hangs its records on elements, under names with a random end. */
const reactRecord = (element, prefix) => element?.[Object.keys(element ?? {}).find((key) => key.startsWith(prefix)) ?? '']

/** @param {any} element */
export const isReacts = (element) => Boolean(reactRecord(element, '__reactFiber$') ?? reactRecord(element, '__reactContainer$'))

/** @param {any} document */
export const appOf = (document) => document.getElementById('root')

/**
 * @typedef {object} Rendered
 * @property {any} entry The innermost slot entry that it lies in, also through a portal.
 * @property {any} props
 * @property {any} [element]
 * @property {string} [key] Of the list item whose outermost element this is.
 */

/** @param {any} props */
const entryIn = (props) => (props?.entry?.component && props.entry.options ? props.entry : undefined)

/** @param {any} element */
export function entryAround(element) {
  let node = reactRecord(element, '__reactFiber$')
  while (node && !entryIn(node.memoizedProps)) node = node.return
  return entryIn(node?.memoizedProps)
}

/**
 * @param {any} container An element that React may render into.
 * @returns {Rendered[]} Its components and elements, in the order of the page.
 */
export function renderedIn(container) {
  /** @type {Rendered[]} */
  const found = []
  /** @type {(first: any, outerEntry?: any, outerKey?: string) => void} */
  const walk = (first, outerEntry, outerKey) => {
    for (let node = first; node; node = node.sibling) {
      const props = node.memoizedProps ?? {}
      const entry = entryIn(props) ?? outerEntry
      const element = typeof node.type === 'string' ? node.stateNode : undefined
      const key = node.key ?? outerKey
      found.push({ entry, props, element, key })
      walk(node.child, entry, element ? undefined : key)
    }
  }
  walk(reactRecord(container, '__reactContainer$')?.stateNode.current.child)
  return found
}

/** @type {(view: Rendered[], slot: string) => any} What the slot's owner gives to its entries, if it is on the page. */
const offerOf = (view, slot) => view.find(({ props }) => props.slotKey === slot && props.ownerProps)?.props.ownerProps

/** @type {(view: Rendered[], slot: string) => any} */
const buttonAround = (view, slot) => view.find(({ props }) => props['data-slot'] === slot)?.element.closest('button')

/**
 * @param {Rendered[]} view
 * @returns {(() => void) | undefined} Ends the dialog that greets a new user, while there is one.
 */
export const greetingEnder = (view) => offerOf(view, 'settings.onboarding')?.complete

/** @param {Rendered[]} view */
export const settingsCloser = (view) => buttonAround(view, 'settings.close')

/** @param {Rendered[]} view Some releases hide the button in a menu, which they hand the function. */
export function openSettings(view) {
  const open = offerOf(view, 'settings.launcher')?.openSettings
  if (open) open()
  else buttonAround(view, 'settings.trigger')?.click()
}

/**
 * Pages, tabs and panels are all chosen from a list of buttons whose keys are their entries' ids.
 * @param {Rendered[]} view
 * @param {any} entry
 * @returns {Rendered[]} A plugin may give the same id to entries in several slots.
 */
export function choosersOf(view, entry) {
  const id = idOfEntry(entry)
  return view.filter(({ key, element }) => id && key === id && element?.matches('button, [role=tab]'))
}

/**
 * For the entries that no list of buttons leads to: those of a menu, of a bundle's page, and a tab of the right sidebar.
 * @param {any} root
 * @param {Rendered[]} view
 * @param {{ slot?: string, value: any, owner?: string }} thing
 * @returns {Move | undefined}
 */
export function openerOf(root, view, { slot = '', value: { options: { key } }, owner = '' }) {
  const menu = view.find(({ props }) => props.open === false && props.anchor && [props.children].flat().some((child) => child?.props?.slotKey === slot))
  if (menu) return { name: 'menu', make: menu.props.anchor.props?.onClick }
  if (/^plugins\.(bundle\.config|row|detail)/.test(slot)) {
    const [bundle, rowId] = (key ?? /^node_modules\/((@[^/]+\/)?[^/]+)/.exec(owner)?.[1] ?? '').split('#')
    const rows = rowId && view.find(({ props }) => props.configure && props.pkg?.name === bundle)?.props.configure
    return rows ? { name: 'row', make: () => rows.open({ rowId }) } : { name: 'bundle', make: () => root.get('pluginNavigation')?.openBundle(bundle) }
  }
  // A tab with patterns shows a file, and has nothing to show without one.
  const tab = slot.startsWith('sidebar.right.pane.tab') && root.get('sidebarRightTabs')?.entries().find((/** @type {any} */ one) => one.id === key && !one.patterns?.length)
  return tab ? { name: `tab ${key}`, make: () => root.get('sidebarRight').openTab(tab.kind) } : undefined
}

/** @type {(root: any, path: string) => Promise<string>} A blank one, in a workspace at that path. */
export async function createConversation(root, path) {
  const { workspaceId } = await root.get('workspaces').create({ path })
  return root.get('sessions').create({ workspaceId })
}

/** @type {(root: any, id: string) => void} */
export function showConversation(root, id) {
  const navigation = root.get('uiWorkspace')
  if (navigation?.openSession) navigation.openSession(id)
  else root.get('sessions').open(id)
}

/** @type {(root: any, id: string) => { isOpen: boolean, loadOlder?: () => Promise<void> }} The page holds only its end at first. */
export function historyOf(root, id) {
  const session = root.get('sessions').binding(id)?.session
  const { openState, hasMore } = session?.getSnapshot() ?? {}
  return { isOpen: openState === 'open', loadOlder: hasMore ? () => session.loadOlder() : undefined }
}

/** @param {any} element Whether it unfolds a part of a conversation. */
export const isFold = (element) => element.matches('[data-chat-flow] [aria-expanded=false]:not([aria-haspopup])')

/** @type {(root: any, id: string, listener: () => void) => void} Also where the turn fails. */
export function onTurnEnd(root, id, listener) {
  const { list } = root.get('sessions')
  let hasRun = false
  list.subscribe(() => {
    if (list.getSnapshot().byId[id]?.running) hasRun = true
    else if (hasRun) listener()
  })
}

/** @type {(view: Rendered[]) => boolean} */
export const showsAnswer = (view) => Boolean(offerOf(view, 'conversation.chat.assistant-actions'))

/** @param {any} document */
export const composerOf = (document) =>
  document.querySelector('[data-composer-card] :is([data-composer-input][contenteditable=true], textarea:enabled:not([readonly]))')

/** @param {any} command */
export const hasOptions = (command) => Boolean(command.ui?.options)

/** @param {any} document The first choice that a command offers. */
export const commandOption = (document) => document.querySelector('[data-slot="conversation.input.overlay"] div[role=option]')

/**
 * @param {any} root
 * @param {object} wrappers
 * @param {Wrapper} wrappers.add Its argument is a command, or what a plugin puts in the place of a host's command.
 * @param {Wrapper} wrappers.run Its first argument is the command's name.
 * @param {(listWith: (command?: any) => Promise<string[]>) => void} wrappers.onMenu The slash menu is being built.
 *   `listWith` builds it again with no browser command but the given one.
 * @returns {boolean} Whether the page has commands yet.
 */
export function watchCommands(root, { add, run, onMenu }) {
  const service = servicesOf(root).find(({ name }) => name === 'commandUi')?.value
  if (!service) return false
  const { candidates } = service
  for (const method of ['register', 'decorate']) aroundIfThere(service, method, add)
  for (const method of ['invoke', 'openPopup']) aroundIfThere(service, method, run)
  aroundIfThere(service, 'candidates', (proceed, [session, request], self) => {
    onMenu(async (command) => {
      const contributions = new Map([...self.live.contributions].filter(([, one]) => one === command))
      const alone = Object.create(unproxied(self), { live: { value: { ...self.live, contributions } } })
      const rows = await candidates.call(alone, session, { ...request, query: '', signal: new AbortController().signal })
      return !command || command.available(session) ? rows.map((/** @type {any} */ row) => row.name) : []
    })
    return proceed()
  })
  return true
}

/** @type {(slots: any) => string[]} Each name that the registry knows, declared or not. */
export const slotNames = (slots) =>
  Object.values(slots).flatMap((part) => (part instanceof Map ? [...part.keys()] : [])).filter((name) => typeof name === 'string')

/** @type {(root: any) => Promise<void> | undefined} */
export const refreshConversations = (root) => root.get('sessions').refresh?.()

/**
 * @param {any} modules
 * @param {string[]} packages Those with a browser half.
 * @returns {Promise<[string, unknown][]>} What a bundle can `require`.
 */
export async function requirable(modules, packages) {
  const halves = await Promise.all(packages.map(async (id) => /** @type {[string, unknown]} */ ([`${id}/client`, await modules.import(id)])))
  return [...halves, ...modules.seed]
}
