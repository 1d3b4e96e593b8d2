// Runs in the page, in a scope of its own, before its scripts. Tells whether what plugins draw into the host's own elements can be seen.
import { around } from '../../internals.mjs'
import { appOf, isReacts } from './page-internals.mjs'

/** @typedef {'shown' | 'hidden' | 'spoken'} State */

const page = /** @type {any} */ (globalThis)
const { document, requestAnimationFrame: nextFrame } = page
const MAX_PLACES = 200
const INSERTERS = {
  Node: ['appendChild', 'insertBefore', 'replaceChild'],
  Element: ['append', 'prepend', 'before', 'after', 'replaceWith', 'replaceChildren', 'insertAdjacentElement', 'insertAdjacentHTML', 'insertAdjacentText'],
}
const SETTERS = { Node: ['textContent', 'nodeValue'], CharacterData: ['data'], Element: ['innerHTML'], HTMLElement: ['innerText'] }
const BESIDE = /^(before|after|replaceWith|insertAdjacent\w+ (beforebegin|afterend))( |$)/i
/** @type {(State | undefined)[]} From worst to best. What is gone before it can be measured has none. */
const STATES = ['spoken', 'hidden', 'shown']
/** @type {Map<string, { state?: State, places: Map<any, any>, entry?: string }>} By the line that draws. A place is what was drawn, and its holder. */
const drawings = new Map()

/** @type {(drawn: any, holder: any) => State} A box of one pixel that clips is how a page keeps text for screen readers alone. */
const stateOf = (drawn, holder) => {
  for (let element = drawn; element; element = element.parentElement) {
    const { overflow, position } = page.getComputedStyle(element)
    if (overflow !== 'visible' && element.offsetWidth === 1 && element.offsetHeight === 1) return 'spoken'
    if (position === 'fixed') break
  }
  let box = holder
  while (page.getComputedStyle(box).display === 'contents') box = box.parentElement
  return box.checkVisibility() ? 'shown' : 'hidden'
}

/** Each counts as at its best, since the page may show its holder only later. */
const look = () => {
  for (const drawing of drawings.values()) {
    for (const [drawn, holder] of drawing.places) {
      const state = drawn.isConnected && holder.isConnected && stateOf(drawn, holder)
      if (state && STATES.indexOf(state) > STATES.indexOf(drawing.state)) drawing.state = state
      if (!state || drawing.state === 'shown') drawing.places.delete(drawn)
    }
  }
}

/** @type {(holder: any, drawn?: any) => void} Text and markup count as their holder. */
const note = (holder, drawn) => {
  if (!holder?.isConnected || (drawn && (isReacts(drawn) || drawn.matches('style, script, link')))) return
  if (!isReacts(holder) || !appOf(document)?.contains(holder)) return
  const line = page.dshrigErrors.caller()
  const drawing = drawings.get(line) ?? { state: undefined, places: new Map(), entry: page.dshrigUse.makerOf(holder) }
  if (drawing.state === 'shown' || drawing.places.size >= MAX_PLACES || drawings.size >= MAX_PLACES) return
  drawings.set(line, drawing)
  drawing.places.set(drawn ?? holder, holder)
  // The plugin may style it next, and its holder may be gone by the tour's next move.
  queueMicrotask(look)
  nextFrame(look)
}

for (const [type, methods] of Object.entries(INSERTERS)) {
  for (const method of methods) {
    around(page[type].prototype, method, (proceed, args, target) => {
      const holder = BESIDE.test(`${method} ${typeof args[0] === 'string' ? args[0] : ''}`) ? target.parentElement : target
      const result = proceed()
      note(holder, args.find((one) => one instanceof page.Element))
      return result
    })
  }
}
for (const [type, names] of Object.entries(SETTERS)) {
  for (const name of names) {
    const descriptor = { ...Object.getOwnPropertyDescriptor(page[type].prototype, name) }
    around(descriptor, 'set', (proceed, _, target) => (proceed(), note(target instanceof page.Element ? target : target.parentElement)))
    Object.defineProperty(page[type].prototype, name, descriptor)
  }
}

page.dshrigDrawings = {
  look,
  describe: () => (look(), [...drawings].flatMap(([stack, { state, entry }]) => (state ? [{ stack, state, entry: { stack: entry } }] : []))),
}
