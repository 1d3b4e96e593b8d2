// Runs in the page, in a scope of its own, before its scripts. Knows what was contributed, and makes the tour's moves.
import { around } from '../../internals.mjs'
import {
  appOf, choosersOf, commandOption, composerOf, createConversation, declares, entriesIn, entryAround, greetingEnder, hasOptions,
  historyOf, idOfEntry, isFold, isInSettings, isReacts, keyOfEntry, needsConversation, onTurnEnd, openSettings, openerOf, renderedIn, settingsCloser, showConversation,
  showsAnswer, watchCommands,
} from './page-internals.mjs'
import { isControl, isUsable, isWayOut, labelOf, operate, pinPage } from './page-controls.mjs'

/**
 * A slot's entry, a command, or an element outside the slots that listens for clicks.
 * @typedef {object} Thing
 * @property {'slot' | 'command' | 'element'} kind
 * @property {any} value
 * @property {string} name
 * @property {string} stack
 * @property {string} [slot]
 * @property {string} [owner] The bundle of the plugin that made it.
 * @property {boolean} [isUsed]
 * @property {boolean} [isOffered] Whether the slash menu lists it.
 */

const page = /** @type {any} */ (globalThis)
const { document, requestAnimationFrame: nextFrame, MessageChannel } = page
const MAX_ELEMENTS = 500
const FRAMES = { render: 5, read: 30, page: 60, host: 400 }
const MAX_ROUNDS = 60
/** @type {Thing[]} */
const things = []
/** @type {Map<unknown, Thing>} */
const byValue = new Map()
/** @type {any} */
let root
/** @type {any} */
let slots
/** @type {string | undefined} */
let conversation
/** @type {string | undefined} */
let onScreen
/** @type {Map<string, string>} */
let earlier = new Map()
let [asked, elements, reads] = [0, 0, 0]
let [hasCommands, hasTurnEnded, isMenuAsked, isMenuRead] = [false, false, false, false]
/** @type {any[]} The controls that were last listed. */
let listed = []

/** @param {Omit<Thing, 'stack'>} found */
const add = (found) => {
  const thing = { ...found, stack: page.dshrigErrors.stack() }
  things.push(thing)
  byValue.set(thing.value, thing)
}

const commands = () => things.filter(({ kind, owner }) => kind === 'command' && owner)

/** @type {(thing: Thing | undefined, error: unknown) => void} The host throws, over what this plugin gave it. */
const blame = (thing, error) => thing && page.dshrigErrors.keep('command', error, thing.stack, thing.name)

/** @type {Parameters<typeof watchCommands>[1]} */
const commandWatchers = {
  add(proceed, [command]) {
    const dispose = proceed()
    add({ kind: 'command', value: command, name: String(command.name) })
    return dispose
  },
  run(proceed, [name]) {
    const thing = commands().findLast((one) => one.name === name)
    if (thing) thing.isUsed = true
    try {
      return proceed()
    } catch (error) {
      blame(thing, error)
      throw error
    }
  },
  // One bad command empties the whole menu, from a line of the host. So each is listed alone, if the menu works with none.
  onMenu(listWith) {
    if (!isMenuAsked) return
    isMenuAsked = false
    const list = (/** @type {Thing} */ thing) =>
      listWith(thing.value).then((names) => (thing.isOffered = names.includes(thing.name)), (error) => blame(thing, error))
    void listWith().then(() => Promise.all(commands().map(list)), () => {}).finally(() => (isMenuRead = true))
  },
}

around(page.EventTarget.prototype, 'addEventListener', (proceed, [type], target) => {
  const isNew = type === 'click' && target instanceof page.HTMLElement && !byValue.has(target)
  if (isNew && elements++ < MAX_ELEMENTS) add({ kind: 'element', value: target, name: '' })
  return proceed()
})

// The driver sees an answer begin, and the page shows it only once its body has been read.
for (const method of ['json', 'text']) {
  around(page.Response.prototype, method, (proceed) => {
    const reading = proceed()
    reads += 1
    return reading.finally(() => (reads = Math.max(0, reads - 1)))
  })
}

/** @type {(isDone: () => unknown, frames: number) => Promise<boolean>} A loaded machine draws fewer, and so gets more time. */
const until = async (isDone, frames) => {
  for (let frame = 0; !isDone(); frame += 1) {
    if (frame >= frames) return false
    await new Promise((resolve) => nextFrame(resolve))
  }
  return true
}

/** React renders in a task of its own, and runs the effects in the next. A frame may come before either. */
const drawn = async () => {
  await until(() => false, 1)
  for (let task = 0; task < 2; task += 1) {
    const { port1, port2 } = new MessageChannel()
    await new Promise((resolve) => {
      port1.addEventListener('message', resolve)
      port1.start()
      port2.postMessage(null)
    })
    port1.close()
  }
}

/** @param {() => unknown} move The host may refuse it or never answer, which leaves only what lies behind it unused. */
const attempt = (move) => {
  let hasEnded = false
  Promise.resolve().then(move).catch(() => {}).finally(() => (hasEnded = true))
  return until(() => hasEnded, FRAMES.host)
}

/** @param {string} id */
const converseIn = (id) => {
  onScreen = id
  showConversation(root, id)
  return until(() => composerOf(document) && historyOf(root, id).isOpen, FRAMES.host)
}

/** What is on the page now. An entry that is there has been used. */
const look = () => {
  const view = renderedIn(appOf(document))
  for (const { entry } of view) {
    const thing = byValue.get(entry)
    if (thing) thing.isUsed = true
  }
  return view
}

/** @type {(thing?: Thing) => Thing[]} The entry, and then those that it lies in. */
const lineOf = (thing) =>
  thing?.slot ? [thing, ...lineOf(things.findLast((one) => one.slot && one !== thing && declares(one.value, String(thing.slot))))] : []

/** @param {Thing} [thing] */
const isInConversation = (thing) => thing?.kind === 'command' || lineOf(thing).some(({ slot }) => needsConversation(slots, String(slot)))

/** @param {Thing} thing The earlier conversation that has something for it to show. */
const holderOf = (thing) => lineOf(thing).map(({ value }) => earlier.get(keyOfEntry(value))).find(Boolean)

/** @param {ReturnType<typeof look>} view */
const inside = (view) => view.filter(({ element, props }) => element && isControl(element, props))

/** @type {(view: ReturnType<typeof look>) => import('./tour.mjs').Control[]} Those of plugins that a user could use now. */
const controls = (view) => {
  const loose = things.filter(({ kind, owner, value }) => kind === 'element' && owner && value.isConnected && !value.contains(appOf(document)))
  const found = [
    ...inside(view.filter(({ entry }) => byValue.get(entry)?.owner)).map(({ entry, element }) => ({ thing: byValue.get(entry), element })),
    ...loose.flatMap((thing) => (isReacts(thing.value) ? inside(renderedIn(thing.value)) : [{ element: thing.value }]).map(({ element }) => ({ thing, element }))),
  ].filter(({ element }) => isUsable(element))
  listed = found.map(({ element }) => element)
  return found.map(({ thing, element }, index) =>
    ({ index, owner: String(thing?.owner), part: String(thing?.name), label: labelOf(element), isWayOut: isWayOut(element) }))
}

/** @param {Set<unknown>} shown */
const surfaces = (shown) => things.flatMap((thing, index) => {
  const { kind, name, owner, slot, value, isUsed, isOffered } = thing
  if (!owner || kind === 'element' || (slot && !isUsed && !entriesIn(slots, slot).includes(value))) return []
  return [{ index, kind, name, owner, isShown: shown.has(value), isUsed, isOffered, isInConversation: isInConversation(thing), isInEarlier: Boolean(holderOf(thing)) }]
})

/** @returns {import('./tour.mjs').Survey} Only the driver can tell whose code is on a stack, so it gets each new one. */
const survey = () => {
  page.dshrigDrawings.look()
  const view = look()
  const stacks = things.slice(asked).map(({ stack }, offset) => ({ index: asked + offset, stack }))
  asked = things.length
  const shown = new Set(view.map(({ entry }) => entry))
  return { stacks, things: surfaces(shown), controls: controls(view), hasGreeting: Boolean(greetingEnder(view)), errors: page.dshrigErrors.count(), isRestyled: page.dshrigStyles.isRestyled() }
}

/** @param {Thing} thing */
const isShown = (thing) => look().some(({ entry }) => entry === thing.value)

/**
 * Unfolds an earlier conversation, and goes back through it, until the entry shows.
 * @param {Thing} thing
 * @param {string} id
 */
const search = async (thing, id) => {
  const unfolded = new Set()
  for (let round = 0; round < MAX_ROUNDS && !(await until(() => isShown(thing), 1)); round += 1) {
    const folds = look().filter(({ entry, element }) => element && isFold(element) && !byValue.get(entry)?.owner && !unfolded.has(element))
    for (const { element } of folds) {
      unfolded.add(element)
      element.click()
    }
    if (folds.length > 0) continue
    const { loadOlder } = historyOf(root, id)
    if (!loadOlder) return
    await loadOlder()
  }
}

/**
 * The moves that may bring an entry nearer, best first: they choose the outermost part around it that is not on the page.
 * @param {Thing} thing
 * @returns {import('./page-internals.mjs').Move[]}
 */
const movesTo = (thing) => {
  const view = look()
  const line = lineOf(thing)
  const shown = new Set(view.map(({ entry }) => entry))
  if (shown.has(thing.value)) return []
  const at = line.findLastIndex(({ value }) => !shown.has(value))
  if (isInSettings(String(line[at].slot)) && !settingsCloser(view)) return [{ name: 'settings', make: () => openSettings(view) }]
  const holder = holderOf(thing)
  const wanted = conversation && isInConversation(thing) && (holder ?? conversation)
  if (wanted && (wanted !== onScreen || !composerOf(document))) return [{ name: 'conversation', make: () => converseIn(wanted), isAwaited: true }]
  const choosers = choosersOf(view, line[at].value)
  const outside = choosers.filter(({ element }) => !element.closest('[role=dialog]'))
  const chooser = choosers.find(({ entry }) => entry === line[at + 1]?.value)
    ?? outside.find(({ entry }) => isInConversation(byValue.get(entry)) === isInConversation(thing))
    ?? outside[0]
  return [
    ...line.toReversed().flatMap((one) => (shown.has(one.value) ? [] : openerOf(root, view, one) ?? [])),
    ...(chooser ? [{ name: line[at].name, make: () => chooser.element.click() }] : []),
    ...(wanted && holder ? [{ name: 'search', make: () => search(thing, holder), isAwaited: true }] : []),
  ]
}

page.dshrigUse = {
  /** @param {any} element */
  makerOf: (element) => byValue.get(entryAround(element))?.stack,
  /** @param {any} ctx */
  watch(ctx) {
    root = ctx
    hasCommands ||= watchCommands(root, commandWatchers)
  },
  /** @type {(registry: any, slot: string, id: string) => void} Just after it was registered. */
  addEntry(registry, slot, id) {
    slots = registry
    const entry = entriesIn(slots, slot).find((one) => !byValue.has(one) && idOfEntry(one) === id)
    if (entry) add({ kind: 'slot', value: entry, slot, name: id ? `${slot}: ${id}` : slot })
  },

  /** @type {(move: [string, unknown]) => Promise<object>} Makes the move, and surveys the page once that has been drawn. */
  async act([move, argument]) {
    const outcome = await page.dshrigUse[move](argument ?? undefined)
    await drawn()
    if (reads > 0) {
      // One that lasts is a stream.
      if (!(await until(() => reads === 0, FRAMES.read))) reads = 0
      await drawn()
    }
    return { outcome, ...survey() }
  },
  /** @type {(wish: [string, unknown, keyof typeof FRAMES]) => Promise<boolean>} Makes the move at each frame, until it succeeds. */
  until: ([move, argument, whom]) => until(() => page.dshrigUse[move](argument), FRAMES[whom]),
  wait: (frames = 0) => until(() => false, frames),
  /** @param {{ index: number, owner: string }[]} claims */
  claim(claims) {
    for (const { index, owner } of claims) things[index].owner = owner
    return survey()
  },

  pin: () => pinPage(page),
  endGreeting: () => void greetingEnder(look())?.(),

  /** @param {import('./tour.mjs').Ground} ground */
  async startConversation({ workspace, conversations }) {
    earlier = new Map(conversations)
    await attempt(async () => {
      const id = await createConversation(root, workspace)
      await converseIn(id)
      onTurnEnd(root, id, () => (hasTurnEnded = true))
      conversation = id
    })
  },
  async backToConversation() {
    settingsCloser(look())?.click()
    if (conversation) await converseIn(conversation)
  },
  focusComposer() {
    const composer = conversation && composerOf(document)
    if (composer) composer.focus()
    return document.activeElement === composer
  },
  isAnswered: () => hasTurnEnded || showsAnswer(look()),
  expectMenu: () => (isMenuAsked = true),
  isMenuRead: () => isMenuRead,
  /** @param {number} index */
  isUsed(index) {
    look()
    return things[index].isUsed
  },
  /** @param {number} index */
  hasOptions: (index) => hasOptions(things[index].value),
  showsOption: () => Boolean(commandOption(document)),
  chooseOption: () => commandOption(document)?.click(),

  /**
   * Makes a move towards showing an entry, and waits until that shows it or opens a new way.
   * @param {{ index: number, made: string[] }} wish
   * @returns {Promise<string | undefined>} The move, if there was a new one.
   */
  async approach({ index, made }) {
    const untried = (/** @type {string[]} */ tried) => movesTo(things[index]).find(({ name }) => !tried.includes(name))
    const known = [...made, ...movesTo(things[index]).map(({ name }) => name)]
    const move = untried(made)
    if (!move) return undefined
    await attempt(move.make)
    await until(() => isShown(things[index]) || untried(known), move.isAwaited ? FRAMES.render : FRAMES.page)
    return move.name
  },
  /** @param {number} index */
  operate: (index) => operate(listed[index]),
}
