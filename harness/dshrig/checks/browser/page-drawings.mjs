// Runs in the page, in a scope of its own, before its scripts. Tells whether what plugins draw into the host's own elements can be seen.
import { around } from '../../internals.mjs'
import { appOf, isReacts } from './page-internals.mjs'

/** @typedef {'shown' | 'hidden' | 'spoken'} State */

const page = /** @type {any} */ (globalThis)
const { document, requestAnimationFrame: nextFrame } = page
const MAX_PLACES = 200
const INSERTERS = {
  Node: ['appendChild', 'insertBefore', 'replaceChild'],
  Element: ['append', 'prepend', 'before', 'after', 'replaceWith', 'replaceChildren', 'insertAdjacentElement', 'insertAdjacentHTML'],
}
/** @type {State[]} From worst to best. */
const STATES = ['spoken', 'hidden', 'shown']
/** @type {Map<string, { state: State, holders: Set<any>, entry?: string }>} By the line that draws. */
const drawings = new Map()

/** @type {(holder: any) => State} A box of one pixel that clips is how a page keeps text for screen readers alone. */
const stateOf = (holder) => {
  let box
  for (let element = holder; element; element = element.parentElement) {
    const { display, overflow, position } = page.getComputedStyle(element)
    if (display !== 'contents') box ??= element
    if (overflow !== 'visible' && element.offsetWidth === 1 && element.offsetHeight === 1) return 'spoken'
    if (position === 'fixed') break
  }
  return box.checkVisibility() ? 'shown' : 'hidden'
}

/** Each counts as at its best, since the page may show its holder only later. */
const look = () => {
  for (const drawing of drawings.values()) {
    for (const holder of drawing.holders) {
      const state = holder.isConnected && stateOf(holder)
      if (state && STATES.indexOf(state) > STATES.indexOf(drawing.state)) drawing.state = state
      if (!state || drawing.state === 'shown') drawing.holders.delete(holder)
    }
  }
}

/** @type {(target: any, drawn: any) => void} */
const note = (target, drawn) => {
  const holder = drawn?.parentElement ?? target
  if (!holder.isConnected || (drawn && (isReacts(drawn) || drawn.matches('style, script, link')))) return
  if (!isReacts(holder) || !appOf(document)?.contains(holder)) return
  const line = /^.*https?:\/\/.*$/m.exec(page.dshrigErrors.stack())?.[0] ?? ''
  const drawing = drawings.get(line) ?? { state: STATES[0], holders: new Set(), entry: page.dshrigUse.makerOf(holder) }
  if (drawing.state === 'shown' || drawing.holders.size >= MAX_PLACES || drawings.size >= MAX_PLACES) return
  drawings.set(line, drawing)
  drawing.holders.add(holder)
  look()
  // The plugin may restyle its holder next, and that may be gone by the tour's next move.
  nextFrame(look)
}

for (const [type, methods] of Object.entries(INSERTERS)) {
  for (const method of methods) {
    around(page[type].prototype, method, (proceed, args, target) => {
      const result = proceed()
      const drawn = args.find((one) => one instanceof page.Element)
      if (drawn || method === 'insertAdjacentHTML' || args[0] instanceof page.DocumentFragment) note(target, drawn)
      return result
    })
  }
}

page.dshrigDrawings = {
  look,
  describe: () => (look(), [...drawings].map(([stack, { state, entry }]) => ({ stack, state, entry: { stack: entry } }))),
}
