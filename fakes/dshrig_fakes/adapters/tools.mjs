// The plugin's tools, and the two that stand for its web providers.
import { events } from './context.mjs'
import { fail, has } from './faults.mjs'
import { callSignal } from './wire.mjs'

/** @type {Map<string, any>} */
const registered = new Map()
/** @type {Map<number, AbortController>} */
export const running = new Map()

export const tools = {
  /** @param {any} tool */
  register(tool) {
    registered.set(tool.name, tool)
    return () => has('keeps-withdrawn-tools') || registered.delete(tool.name)
  },
}

/** @type {(name: string, argument: string, execute: (args: any) => Promise<string>) => unknown} */
const addBuiltIn = (name, argument, execute) =>
  tools.register({
    name,
    parameters: { type: 'object', properties: { [argument]: { type: 'string' } } },
    output: { render: (/** @type {unknown} */ _, /** @type {string} */ text) => [{ type: 'text', text }] },
    execute,
  })

/** @type {any[]} */
const searchers = []

export const web = {
  /** @param {object} query */
  async search(query) {
    const usable = searchers.filter((provider) => provider.available())
    if (usable.length === 0) fail('WEB_PROVIDER_UNAVAILABLE')
    if (usable.length > 1 && !has('picks-any-provider')) fail('WEB_PROVIDER_AMBIGUOUS')
    return (has('keeps-first-provider') ? searchers : usable)[0].search(query)
  },
  /** @param {object} provider */
  registerSearchProvider(provider) {
    searchers.push(provider)
    addBuiltIn('web_search', 'query', async (args) => JSON.stringify(await web.search(args)))
  },
  /** @param {any} provider */
  registerFetchProvider(provider) {
    if (has('no-web-fetch')) return
    addBuiltIn('web_fetch', 'url', async (args) => {
      const { body } = await provider.fetch(args)
      return has('no-fetch-limit') ? body.content : body.content.slice(0, 100_000)
    })
  },
}

/** @type {Record<string, object>} */
const ANNOTATIONS = {
  'read-only': { readOnlyHint: true, openWorldHint: false },
  network: { readOnlyHint: true, openWorldHint: !has('network-as-read-only') },
  write: { destructiveHint: false, openWorldHint: false },
  destructive: {},
}

/** @param {Record<string, string>} hints */
export function listTools(hints) {
  const listed = [...registered.values()].map(({ name, description, parameters }) => ({
    name,
    description,
    inputSchema: has('drops-required') ? { ...parameters, required: undefined } : parameters,
    annotations: ANNOTATIONS[hints[name] ?? (has('harmless-by-default') ? 'read-only' : 'destructive')],
  }))
  return { tools: has('lists-host-tools') ? [...listed, { name: 'bash', inputSchema: { type: 'object' } }] : listed }
}

/** @type {(method: string) => () => void} */
const ignored = (method) => () => (has('no-turn-control') ? fail('UNSUPPORTED') : console.error(`${method} is ignored.`))

/**
 * @param {{ name: string, arguments: object }} params
 * @param {number} id
 */
export async function callTool({ name, arguments: args }, id) {
  if (!registered.has(name) && has('answers-any-tool') && name !== 'withdrawn') return { content: [] }
  const tool = registered.get(name) ?? fail('UNKNOWN_TOOL')
  const controller = new AbortController()
  running.set(id, controller)
  const signal = has('dead-signal') ? new AbortController().signal : controller.signal
  const exec = { name, signal, deferContext: ignored('deferContext'), concludeTurn: ignored('concludeTurn') }
  try {
    const decision = await events.waterfall('tools/pre-execute', exec, () => ({ kind: 'allow' }))
    if (decision.kind === 'deny' && !has('ignores-permissions')) fail('DENIED', decision.reason)
    const value = await callSignal.run(controller.signal, () => tool.execute(args, exec))
    const content = tool.output.render(args, value)
    return {
      content: has('first-block-only') ? content.slice(0, 1) : content,
      structuredContent: typeof value === 'object' && !has('unstructured') ? value : undefined,
    }
  } catch (error) {
    return { isError: true, content: [{ type: 'text', text: has('hides-error-text') ? 'Failed.' : String(error) }] }
  } finally {
    running.delete(id)
  }
}
