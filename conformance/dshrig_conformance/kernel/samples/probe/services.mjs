// What a plugin does with the host's services.
import { once } from 'node:events'

let usableProviders = ['one']

/** @param {any} ctx */
export function registerProviders(ctx) {
  for (const id of ['one', 'two']) {
    ctx.web.registerSearchProvider({
      id,
      available: () => usableProviders.includes(id),
      search: async (/** @type {{ query: string }} */ { query }) => ({
        sources: [{ url: `https://${id}.invalid/${query}`, title: `About ${query}` }],
        truncated: false,
      }),
    })
  }
  ctx.web.registerFetchProvider({
    id: 'pages',
    available: () => true,
    async fetch(/** @type {{ url: string }} */ { url }) {
      const content = '§'.repeat(Number(url.split('/').at(-1)))
      return { url, statusCode: 200, body: { kind: 'text', content }, truncated: false }
    },
  })
}

/**
 * @param {string} role
 * @param {object} block
 */
function message(role, block) {
  const source = role === 'user' ? { kind: 'user' } : { kind: 'model', provider: 'sample', model: 'sample' }
  return { id: crypto.randomUUID(), role, content: [block], source }
}

/** @type {import('./cordis.mjs').Cases} */
export const serviceCases = {
  async wait(_ctx, { label }, { exec }) {
    console.error(`<<${label} waiting>>`)
    if (!exec.signal.aborted) await once(exec.signal, 'abort')
    console.error(`<<${label} aborted>>`)
  },

  turn(_ctx, { method }, { exec }) {
    exec[method](message('user', { type: 'text', text: 'For later.' }))
    return 'went on'
  },

  async sample(ctx, { turns, ...options }) {
    const messages = turns.map((/** @type {[string, object]} */ [role, block]) => message(role, block))
    const stream = ctx.llm.stream({ provider: 'sample', model: 'sample', messages, ...options })
    const chunks = []
    for await (const chunk of stream) chunks.push(chunk)
    // DSH's own service ends a failed stream with such a chunk, where an adapter may throw.
    const { reason } = chunks.at(-1) ?? {}
    if (reason?.kind === 'error' || reason?.kind === 'aborted') throw reason.failure
    return chunks
  },

  ask: (ctx, { questions, forAgent }) =>
    ctx.userQuestions.ask({ questions, ...(forAgent && { agent: ctx.agents.list()[0] ?? { id: 'agent' } }) }),

  useProviders(_ctx, { ids }) {
    usableProviders = ids
  },
  search: (ctx) => ctx.web.search({ query: 'direct' }),

  async promptTools(ctx) {
    const schema = { name: 'kernel_offered', description: 'Offered.', parameters: { type: 'object', properties: {} } }
    const withdraw = ctx.systemPrompt.tools(() => ({ schemas: [schema] }))
    const { tools } = await ctx.systemPrompt.assemble({})
    await withdraw()
    return tools.map((/** @type {{ name: string }} */ tool) => tool.name)
  },

  async promptChange(ctx) {
    let changes = 0
    const stop = ctx.on('system-prompt/change', () => void changes++)
    const withdraw = ctx.systemPrompt.section({ name: 'kernel:passing', order: 1, text: 'In passing.' })
    const added = changes
    await withdraw()
    stop()
    return { added, withdrawn: changes - added }
  },

  context: (ctx) => ctx.clat.context(),
  hostTool: (ctx, { name, args }) => ctx.clat.callTool(name, args),

  readText: async (ctx, { path }) => ctx.fs.readText(await ctx.fs.resolve(path)),
  readBytes: async (ctx, { path }) => (await ctx.fs.readBytes(await ctx.fs.resolve(path), undefined, 1e6)).length,
  writeText: async (ctx, { path, text, expected }) => ctx.fs.writeText(await ctx.fs.resolve(path), text, expected),
  editText: async (ctx, { path, edit, expected }) => ctx.fs.editText(await ctx.fs.resolve(path), edit, expected),
  async listDir(ctx, { path }) {
    const entries = await ctx.fs.listDir(await ctx.fs.resolve(path))
    return Object.fromEntries(entries.map((/** @type {any} */ entry) => [entry.name, entry.type]))
  },

  run: async (ctx, request) => ctx.shell.run(await ctx.shell.resolve(request)),
  start: async (ctx, request) => void (await ctx.shell.start(await ctx.shell.resolve(request))),

  mirrors: (ctx, { id }) => ({
    sessions: ctx.sessions.list().map((/** @type {any} */ session) => session.id),
    agents: ctx.agents.list().map((/** @type {any} */ agent) => agent.session.id),
    messages: ctx.sessions.get(id)?.messages ?? null,
  }),
  mutate: async (ctx, { service, method }) => void (await ctx[service][method]()),
}
