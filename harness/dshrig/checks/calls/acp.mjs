// A plugin that serves an editor over the Agent Client Protocol, on the host's standard streams.
import { around } from '../../internals.mjs'
import { directCallers } from '../../trial/probe/origins.mjs'
import { attempt } from './attempt.mjs'

/** @type {import('./attempt.mjs').Surface[]} */
export const stdinReaders = []

export function watchStdin() {
  const { get } = /** @type {{ get: () => unknown }} */ (Object.getOwnPropertyDescriptor(process, 'stdin'))
  Object.defineProperty(process, 'stdin', {
    get() {
      const frames = directCallers()
      if (frames.length > 0 && stdinReaders.length === 0) stdinReaders.push({ kind: 'standard input', name: 'ACP', frames })
      return get()
    },
  })
}

/** @type {import('./attempt.mjs').Driver} */
export async function* useStdin(root, [reader]) {
  if (!reader) return
  /** @type {Map<string, (answer: any) => void>} */
  const waiting = new Map()
  let unread = ''
  const undo = around(process.stdout, 'write', (_proceed, [chunk, ...rest]) => {
    const lines = (unread + Buffer.from(chunk)).split('\n')
    unread = lines.pop() ?? ''
    for (const answer of lines.map(messageIn)) waiting.get(answer?.id)?.(answer)
    process.nextTick(() => rest.find((one) => typeof one === 'function')?.())
    return true
  })
  /** @type {any} */
  let last
  const steps = {
    initialize: () => ({ protocolVersion: 1, clientCapabilities: {} }),
    'session/new': () => ({ cwd: process.cwd(), mcpServers: [] }),
    'session/prompt': () => ({ sessionId: last.result?.sessionId, prompt: [{ type: 'text', text: 'Hello.' }] }),
  }
  try {
    for (const [method, params] of Object.entries(steps)) {
      const result = await attempt(root, async () => {
        last = await new Promise((resolve) => {
          waiting.set(method, resolve)
          process.stdin.push(`${JSON.stringify({ jsonrpc: '2.0', id: method, method, params: params() })}\n`)
        })
        return last.error ? { outcome: 'failed', text: `${last.error.message} ${JSON.stringify(last.error.data ?? '')}` } : { outcome: 'worked' }
      })
      // Only the whole exchange is a use of it.
      if (result.outcome === 'worked' && method !== 'session/prompt') continue
      yield [reader, result]
      return
    }
  } finally {
    undo()
  }
}

/** @param {string} line */
function messageIn(line) {
  try {
    return JSON.parse(line)
  } catch {
    return undefined
  }
}
