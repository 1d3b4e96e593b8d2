// web_search and web_fetch, for as long as the plugin gives the host's ctx.web a provider.
import { webProviders } from '../../../internals.mjs'
import { failure } from './failures.mjs'

const MAX_QUERIES = 4
const MAX_SOURCES = 8
const MAX_FETCHED_CHARACTERS = 100_000

/** @param {(value: any) => (string | false | undefined)[]} paragraphs */
const textOutput = (paragraphs) => ({
  schema: { type: 'json' },
  render: (/** @type {unknown} */ _, /** @type {any} */ value) => [{ type: 'text', text: paragraphs(value).filter(Boolean).join('\n\n') }],
})

/** @param {object} value The registry refuses a value that holds `undefined`. */
const asJson = (value) => JSON.parse(JSON.stringify(value))

/** @param {any} source */
const sourceLine = ({ url, title, snippet, publishedAt }) =>
  [`- [${title || url}](${url})`, snippet, publishedAt && `(${publishedAt})`].filter(Boolean).join(' ')

/**
 * Every query's best source comes before any query's second.
 * @param {any[]} results
 */
function merge(results) {
  const ranked = results.flatMap((result) => Array.from(result.sources.entries())).toSorted(([a], [b]) => a - b)
  const sources = [...Map.groupBy(ranked, ([, source]) => source.url).values()].map(([[, source]]) => source)
  return {
    content: results.map((result) => result.content).filter(Boolean).join('\n\n') || undefined,
    sources: sources.slice(0, MAX_SOURCES),
    truncated: sources.length > MAX_SOURCES || results.some((result) => result.truncated),
  }
}

/** @param {any} web */
const searchTool = (web) => ({
  name: 'web_search',
  description: 'Search the web. Gives sources, and a summary if there is one.',
  parameters: { queries: { type: 'array', items: { type: 'string' }, required: true, description: `1 to ${MAX_QUERIES} queries.` } },
  output: textOutput(({ content, sources, truncated }) => [
    content,
    sources.length > 0 ? `Sources:\n${sources.map(sourceLine).join('\n')}` : !content && 'No results found.',
    truncated && `Only the first ${sources.length} sources are shown.`,
  ]),
  async execute(/** @type {{ queries: string[] }} */ { queries }, /** @type {any} */ exec) {
    if (queries.length === 0 || queries.length > MAX_QUERIES || queries.some((query) => !query.trim())) {
      throw failure('INVALID_ARGS', `give at least one and at most ${MAX_QUERIES} queries, none of them blank`)
    }
    const siblings = new AbortController()
    const signal = AbortSignal.any([exec.signal, siblings.signal])
    try {
      const searches = [...new Set(queries)].map((query) => web.search({ query, maxResults: MAX_SOURCES }, signal))
      return asJson(merge(await Promise.all(searches)))
    } catch (error) {
      siblings.abort()
      throw error
    }
  },
})

/** @param {any} web */
const fetchTool = (web) => ({
  name: 'web_fetch',
  description: 'Fetch a URL as text.',
  parameters: { url: { type: 'string', required: true, description: 'An HTTP or HTTPS URL.' } },
  output: textOutput(({ url, statusCode, body, truncated }) => {
    const [head, mark] = [`${url} (HTTP ${statusCode})`, '[truncated]']
    const room = Math.max(0, MAX_FETCHED_CHARACTERS - `${head}\n\n\n\n${mark}`.length)
    return [head, body.content.slice(0, room), (truncated || body.content.length > room) && mark]
  }),
  async execute(/** @type {{ url: string }} */ { url }, /** @type {any} */ exec) {
    if (!url.trim()) throw failure('INVALID_ARGS', 'the url is blank')
    const page = await web.fetch({ url }, exec.signal)
    const content = page.body.content.slice(0, MAX_FETCHED_CHARACTERS)
    return asJson({ ...page, body: { ...page.body, content }, truncated: Boolean(page.truncated) || content !== page.body.content })
  },
})

/**
 * They go into the registry, so that the plugin's permission listeners cover them.
 * @param {import('./packages.mjs').Packages} packages
 * @param {any} root
 */
export function webTools(packages, root) {
  const [web, tools] = [root.get('web'), root.get('tools')]
  const kinds = [
    { providers: webProviders(web).search, tool: searchTool(web) },
    { providers: webProviders(web).fetch, tool: fetchTool(web) },
  ]
  /** @type {Map<string, () => void>} */
  const offered = new Map()
  return {
    has: (/** @type {string} */ name) => offered.has(name),
    update() {
      for (const { providers, tool } of kinds) {
        if (providers.size === 0) {
          offered.get(tool.name)?.()
          offered.delete(tool.name)
        } else if (!tools.get(tool.name)) offered.set(tool.name, tools.register(packages.tools.defineTool(tool)))
      }
    },
  }
}
