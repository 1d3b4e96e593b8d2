// What the host's own tools call on: providers of web search and of web pages, and the variables of a shell.
import { webProviders } from '../../internals.mjs'
import { attempt } from './attempt.mjs'
import { attemptInConversation } from './conversations.mjs'

const REQUESTS = { search: { query: 'example', maxResults: 3 }, fetch: { url: 'https://example.invalid/' } }

/**
 * @param {'search' | 'fetch'} method
 * @returns {import('./attempt.mjs').Driver}
 */
export const useWebProviders = (method) => async function* (root, surfaces) {
  for (const surface of surfaces) {
    const provider = /** @type {any} */ (webProviders(root.get('web'))[method].get(surface.name))
    yield [surface, await attempt(root, async (signal) => (
      provider.available() ? { outcome: 'worked', text: JSON.stringify(await provider[method](REQUESTS[method], signal)) } : { outcome: 'declined', text: 'it is not available' }
    ))]
  }
}

/** @type {import('./attempt.mjs').Driver} */
export async function* useShellVariables(root, surfaces) {
  for (const surface of surfaces) {
    yield [surface, await attemptInConversation(root, async (agent, signal) => {
      root.get('shellEnv').collect({ agent, signal, callId: 'call_dshrig_shell', name: 'bash', arguments: {} })
      return { outcome: 'worked' }
    })]
  }
}
