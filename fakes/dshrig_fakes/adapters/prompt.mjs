import { events } from './context.mjs'
import { has } from './faults.mjs'

/** @type {Record<'sections' | 'contexts' | 'tools' | 'variables', Set<any>>} */
const parts = { sections: new Set(), contexts: new Set(), tools: new Set(), variables: new Set() }

const announce = () => has('hides-prompt-changes') || events.emit('system-prompt/change')

/** @type {(kind: keyof typeof parts, part: unknown) => () => void} */
function add(kind, part) {
  parts[kind].add(part)
  announce()
  return () => void (parts[kind].delete(part) && announce())
}

export const systemPrompt = {
  section: (/** @type {object} */ section) => add('sections', section),
  context: (/** @type {object} */ context) => add('contexts', context),
  tools: (/** @type {object} */ provider) => add('tools', provider),
  variable: (/** @type {unknown[]} */ ...pair) => add('variables', pair),

  async assemble() {
    const sections = [...parts.sections].toSorted((a, b) => (has('unordered-sections') ? 0 : a.order - b.order))
    const whole = sections.filter((section) => section.complete && !has('ignores-complete'))
    const tools = has('drops-prompt-tools') ? [] : [...parts.tools].flatMap((provider) => provider().schemas)
    const assembly = { sections: whole.length > 0 ? whole : sections, contexts: [...parts.contexts], tools }
    if (has('skips-assemble-listeners')) return assembly
    return events.waterfall('system-prompt/assemble', assembly, {}, async () => assembly)
  },
}

export const listPrompts = () => ({
  prompts: [{ name: 'system', _meta: has('unmarked-prompt') ? {} : { 'io.artec.clat/dshSystemPrompt': true } }],
})

/** @param {{ arguments: { cwd: string } }} params */
export async function getPrompt(params) {
  const own = has('unfilled-variables') ? [] : [...parts.variables].map(([name, value]) => [name, value()])
  const variables = { cwd: has('own-cwd') ? process.cwd() : params.arguments.cwd, ...Object.fromEntries(own) }
  /** @param {{ text: any }[]} entries */
  const render = (entries) =>
    entries
      .map(({ text }) => (typeof text === 'function' ? text() : text))
      .join('\n\n')
      .replaceAll(/\{\{(\w+)\}\}/g, (written, name) => variables[name] ?? written)
  const { sections, contexts } = await systemPrompt.assemble()
  const text = render(has('context-in-prompt') ? [...sections, ...contexts] : sections)
  return {
    messages: [{ role: 'user', content: { type: 'text', text } }],
    _meta: { 'io.artec.clat/runtimeContext': render(contexts) },
  }
}
