// Runs in the page, in a scope of its own, before its scripts. Tells whether the custom properties that a plugin sets reach the UI.
import { around } from '../../internals.mjs'
import { appOf } from './page-internals.mjs'

/** @typedef {{ name: string, value: string, css: (declaration: string) => string, stack?: string }} Setting */

const page = /** @type {any} */ (globalThis)
const { document } = page
/** @type {Map<unknown, string>} By element or sheet, the one line that made it. A plugin's `require` may have the host make its own. */
const makers = new Map()
/** @type {Map<string, { value: string, stack: string }>} */
const inline = new Map()

const roots = () => [document.documentElement, document.body].filter(Boolean)
const caller = () => /^.*https?:\/\/.*$/m.exec(page.dshrigErrors.stack())?.[0] ?? ''
/** @param {string} css */
const namesRead = (css) => css.match(/(?<=var\(\s*)--[\w-]+/g) ?? []

around(page.Document.prototype, 'createElement', (proceed, [tag]) => {
  const element = proceed()
  if (tag === 'style' || tag === 'link') makers.set(element, caller())
  return element
})
for (const method of ['replace', 'replaceSync']) {
  around(page.CSSStyleSheet.prototype, method, (proceed, _, sheet) => {
    makers.set(sheet, caller())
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

page.dshrigStyles = {
  stacks: () => [...new Set(sources().map(({ stack }) => stack ?? ''))],
  /**
   * The browser runs the cascade on copies under other names, for each plugin alone with the host, so no neighbour has a say.
   * @param {Record<string, string>} owners By stack, the plugin's bundle.
   */
  describe(owners) {
    const all = sources().map((source) => ({ ...source, owner: owners[source.stack ?? ''] }))
    if (!all.some(({ owner, settings }) => owner && settings().length > 0)) return []
    const read = new Set(all.flatMap(({ owner, text }) => (owner ? [] : namesRead(text()))))
    const settings = all.flatMap(({ owner, stack, settings: list }) => list().map((one) => ({ ...one, owner, stack })))
    const byName = Map.groupBy(settings, ({ name }) => name)
    const own = [...new Map(settings.filter(({ owner }) => owner).map((one) => [one.owner + one.name, one])).values()]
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
      // The host's value may be made of another that the plugin sets.
      const wins = winner.owner || namesRead(winner.value).some((part) => byName.get(part)?.some((one) => one.owner === owner))
      return [{ name, stack, state: read.has(name) ? (wins ? 'reaches' : 'shadowed') : 'unread' }]
    })
  },
}
