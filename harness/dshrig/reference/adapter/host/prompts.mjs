// What the plugin adds to the system prompt, as one marked MCP prompt.
import { onListen } from '../../../internals.mjs'
import { failure } from './failures.mjs'

const NAME = 'dsh-system-prompt'
const VARIABLES = { cwd: 'The project folder.', provider: "The model's provider.", model: "The model's name." }

/**
 * Call before the plugin loads.
 * @param {import('./packages.mjs').Packages} packages
 * @param {any} root
 * @param {string} plugin
 * @param {string | null} project
 */
export function servePrompts({ systemPrompt }, root, plugin, project) {
  const service = root.get('systemPrompt')
  for (const name of Object.keys(VARIABLES)) service.variable(name, (/** @type {any} */ context) => context[name])
  let contributes = false
  root.on('system-prompt/change', () => {
    contributes = true
  })
  onListen(root, (name) => {
    contributes ||= name === 'system-prompt/assemble'
  })
  const description = `What the DSH plugin ${plugin} adds to the system prompt.`
  const prompt = {
    name: NAME,
    description,
    arguments: Object.entries(VARIABLES).map(([name, meaning]) => ({ name, description: meaning, required: false })),
    _meta: { 'io.artec.clat/dshSystemPrompt': true },
  }

  return {
    list: () => ({ prompts: contributes ? [prompt] : [] }),

    /** @type {import('./link.mjs').Handler} */
    async get({ name, arguments: { cwd = project ?? undefined, provider, model } }, signal) {
      if (name !== NAME || !contributes) throw failure('UNKNOWN_PROMPT', `there is no prompt ${name}`)
      const assembly = await service.assemble({ cwd, provider, model, signal })
      const text = systemPrompt.renderPrompt(assembly)
      return {
        description,
        messages: text ? [{ role: 'user', content: { type: 'text', text } }] : [],
        _meta: {
          'io.artec.clat/systemPrompt': text,
          'io.artec.clat/runtimeContext': systemPrompt.renderContextSnapshot(assembly),
        },
      }
    },
  }
}
