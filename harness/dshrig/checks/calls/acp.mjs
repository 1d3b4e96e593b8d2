// A plugin that serves an editor over the Agent Client Protocol, on the host's standard streams.
import { around } from '../../internals.mjs'
import { directCallers } from '../../trial/probe/origins.mjs'
import { attempt } from './attempt.mjs'

/** @type {import('./attempt.mjs').Surface['frames'] | undefined} The plugin code that first set out to read it. */
let readerAt

/** To ask whether it is a terminal, or to hand it to a child, is not to read it. */
export function watchStdin() {
  around(process.stdin, 'on', (proceed, [event]) => {
    const frames = event === 'data' || event === 'readable' ? directCallers() : []
    if (frames.length > 0) readerAt ??= frames
    return proceed()
  })
}

/** @returns {import('./attempt.mjs').Surface[]} */
export const stdinReaders = () => (readerAt ? [{ kind: 'standard input', name: 'ACP', frames: readerAt }] : [])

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
