// Runs in the page, in a scope of its own, before its scripts. Tells whether the custom properties that a plugin sets reach the UI.
import { around } from '../../internals.mjs'
import { appOf } from './page-internals.mjs'

/** @typedef {{ name: string, value: string, css: (declaration: string) => string }} Setting */

const page = /** @type {any} */ (globalThis)
const { document } = page
/** @type {Map<any, string>} By element or sheet, the one line that made it. A plugin's `require` may have the host make its own. */
const makers = new Map()
/** @type {Map<string, { value: string, stack: string }>} */
const inline = new Map()
/** @type {Set<string>} */
const told = new Set()

const roots = () => [document.documentElement, document.body].filter(Boolean)
/** @param {string} css */
const namesRead = (css) => css.match(/(?<=var\(\s*)--[\w-]+/g) ?? []

around(page.Document.prototype, 'createElement', (proceed, [tag]) => {
  const element = proceed()
  if (tag === 'style' || tag === 'link') makers.set(element, page.dshrigErrors.caller())
  return element
})
for (const method of ['replace', 'replaceSync']) {
  around(page.CSSStyleSheet.prototype, method, (proceed, _, sheet) => {
    makers.set(sheet, page.dshrigErrors.caller())
    return proceed()
  })
}
around(page.CSSStyleDeclaration.prototype, 'setProperty', (proceed, [name], style) => {
  proceed()
  const root = roots().find((one) => one.style === style)
  if (!root) return
  const [key, value] = [root.localName + name, style.getPropertyValue(name)]
  // The host sets all its themes' tokens again whenever one plugin adds some.
  if (inline.get(key)?.value !== value) inline.set(key, { value, stack: page.dshrigErrors.stack() })
})

/** @param {any} sheet */
const rulesOf = (sheet) => {
  try {
    return [...(sheet.cssRules ?? [])]
  } catch {
    // It is of another origin.
    return []
  }
}

/** @type {(style: any, selector: string, wrap: (css: string) => string) => Setting[]} */
const declared = (style, selector, wrap) => [...style].filter((name) => /^--[\w-]+$/.test(name)).map((name) => {
  const priority = style.getPropertyPriority(name) && '!important'
  return { name, value: style.getPropertyValue(name), css: (declaration) => wrap(`${selector}{${declaration}${priority}}`) }
})

/** @type {(parent: any, wrap?: (css: string) => string) => Setting[]} Those for the whole page. */
const settingsIn = (parent, wrap = (css) => css) => rulesOf(parent).flatMap((rule) => {
  if (rule.media && !page.matchMedia(rule.media.mediaText).matches) return []
  if (!rule.selectorText) return rule.cssRules ? settingsIn(rule, (css) => wrap(`${rule.cssText.split('{')[0]}{${css}}`)) : []
  return [...roots(), appOf(document)].some((one) => one?.matches(rule.selectorText)) ? declared(rule.style, rule.selectorText, wrap) : []
})

/** @returns {{ stack?: string, settings: () => Setting[], text: () => string }[]} In the order of the cascade. */
const sources = () => [
  ...[...document.styleSheets, ...document.adoptedStyleSheets].filter((sheet) => !sheet.disabled).map((sheet) => ({
    stack: makers.get(sheet.ownerNode ?? sheet),
    settings: () => settingsIn(sheet),
    text: () => sheet.ownerNode?.textContent || rulesOf(sheet).map((rule) => rule.cssText).join(''),
  })),
  // The ids give the selector the weight of an inline style.
  ...roots().flatMap(({ style, localName }) => declared(style, `:is(${localName}, #a#a#a#a)`, (css) => css).map((one) =>
    ({ stack: inline.get(localName + one.name)?.stack, settings: () => [one], text: () => one.value }))),
]

/** It changes with most that could change a property, and costs next to nothing. */
const fingerprint = () =>
  [...roots().map((one) => one.cloneNode().outerHTML), ...[...makers.keys()].map((one) => one.firstChild?.length ?? rulesOf(one.sheet ?? one).length)].join()
let lastRead = ''

page.dshrigStyles = {
  isRestyled: () => fingerprint() !== lastRead,
  stacks() {
    lastRead = fingerprint()
    return [...new Set(sources().map(({ stack }) => stack ?? ''))]
  },
  /**
   * The browser runs the cascade on copies under other names, for each plugin alone with the host, so no neighbour has a say.
   * @param {Record<string, string>} owners By stack, the plugin's bundle.
   * @returns {object[]} Only those that no earlier call gave.
   */
  describe(owners) {
    const all = sources().map((source) => ({ ...source, owner: owners[source.stack ?? ''] }))
    const set = all.flatMap(({ owner, stack, settings }) => (owner ? settings().map(({ name }) => ({ name, owner, stack })) : []))
    const own = [...new Map(set.map((one) => [one.owner + one.name, one])).values()].filter(({ owner, name }) => !told.has(owner + name))
    if (own.length === 0) return []
    const read = new Set(all.flatMap(({ owner, text }) => (owner ? [] : namesRead(text()))))
    const byName = Map.groupBy(all.flatMap(({ owner, settings }) => settings().map((one) => ({ ...one, owner }))), ({ name }) => name)
    const rivals = own.map(({ name, owner }) => byName.get(name)?.filter((one) => !one.owner || one.owner === owner) ?? [])
    const copies = new page.CSSStyleSheet()
    copies.replaceSync(rivals.flatMap((list, at) => list.map(({ css }, rank) => css(`--dshrig-${at}:${rank}`))).join(''))
    document.adoptedStyleSheets.push(copies)
    const computed = page.getComputedStyle(appOf(document) ?? document.body)
    const winners = rivals.map((list, at) => list[Number.parseInt(computed.getPropertyValue(`--dshrig-${at}`))])
    document.adoptedStyleSheets.pop()
    return own.flatMap(({ name, owner, stack }, at) => {
      const winner = winners[at]
      if (!winner) return []
      told.add(owner + name)
      // The host's value may be made of another that the plugin sets.
      const parts = new Set(namesRead(winner.value))
      for (const part of parts) for (const one of byName.get(part) ?? []) if (!one.owner) for (const inner of namesRead(one.value)) parts.add(inner)
      const wins = winner.owner || set.some((one) => one.owner === owner && one.name !== name && parts.has(one.name))
      return [{ name, stack, state: read.has(name) ? (wins ? 'reaches' : 'shadowed') : 'unread' }]
    })
  },
}
