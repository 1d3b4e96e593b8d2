// Drives a turn through a model provider that a plugin has added.
import { around, aroundIfThere } from '../../internals.mjs'
import { ECHO_TURN, driveTurn } from './drive.mjs'
import { modelOrigin } from './model.mjs'

/** @typedef {Parameters<typeof driveTurn>[1]} Turn */

const PLACEHOLDER = 'dshrig-placeholder'
const CREDENTIAL = /\b[A-Z][A-Z0-9_]*_(KEY|TOKEN|SECRET)\b/g

/**
 * Its requests meet the fake model, wherever they are sent, and any credential that it asks for is there.
 * @param {any} root
 */
function fakeTheWorld(root) {
  const undo = [
    around(globalThis, 'fetch', (proceed, args) => {
      const url = URL.parse(args[0]?.url ?? String(args[0]))
      const faked = url && modelOrigin() + url.pathname
      if (faked) args[0] = args[0] instanceof Request ? new Request(faked, args[0]) : faked
      return proceed()
    }),
    aroundIfThere(root.get('credentials'), 'resolve', async (proceed) => (await proceed()) ?? { value: PLACEHOLDER, source: 'env' }),
  ]
  return () => undo.forEach((step) => step())
}

/**
 * @param {any} root
 * @param {string} provider
 * @param {Turn} turn
 */
async function tryOnce(root, provider, turn) {
  // An offline model calls no tool, so the conversation starts with a call and its result.
  const tools = [...new Set([...ECHO_TURN.tools, ...(turn.tools ?? [])])]
  const agent = turn.agent ?? (await driveTurn(root, { ...ECHO_TURN, tools, preset: turn.preset })).agent
  const undo = fakeTheWorld(root)
  try {
    const [first] = await Promise.resolve(root.get('llm').listModels?.(provider)).catch(() => []) ?? []
    return await driveTurn(root, { ...turn, agent, model: { provider, model: first?.id ?? 'dshrig-model' } })
  } finally {
    undo()
  }
}

/**
 * Taken again if it fails for want of an environment variable with a credential, which then gets a placeholder.
 * @param {any} root
 * @param {string} provider
 * @param {Turn} [turn]
 */
export async function turnThrough(root, provider, turn = ECHO_TURN) {
  const first = await tryOnce(root, provider, turn)
  const unset = (first.error?.message.match(CREDENTIAL) ?? []).filter((name) => !process.env[name])
  for (const name of unset) process.env[name] = PLACEHOLDER
  return unset.length > 0 ? tryOnce(root, provider, turn) : first
}
