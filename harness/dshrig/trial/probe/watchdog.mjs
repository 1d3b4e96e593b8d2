// Runs in a worker. Code that spins blocks the host's only thread, so only another can ask where it is.
import { appendFileSync } from 'node:fs'
import { Session } from 'node:inspector'
import { workerData } from 'node:worker_threads'

/** @type {{ heartbeat: Int32Array, stallMs: number, events: string }} */
const { heartbeat, stallMs, events } = workerData

while (Atomics.wait(heartbeat, 0, Atomics.load(heartbeat, 0), stallMs) !== 'timed-out');

const session = new Session()
session.connectToMainThread()
/** @type {Map<string, string>} */
const scripts = new Map()
session.on('Debugger.scriptParsed', ({ params }) => scripts.set(params.scriptId, params.url))
session.on('Debugger.paused', ({ params }) => {
  const stack = params.callFrames.map(({ location }) => ({ url: scripts.get(location.scriptId) ?? '', line: location.lineNumber + 1 }))
  appendFileSync(events, `${JSON.stringify({ type: 'Blocked', stack })}\n`)
  process.kill(process.pid, 'SIGKILL')
})
session.post('Debugger.enable')
session.post('Debugger.pause')
// A thread that waits in a system call never pauses.
setTimeout(() => {
  appendFileSync(events, `${JSON.stringify({ type: 'Blocked', stack: [] })}\n`)
  process.kill(process.pid, 'SIGKILL')
}, 3000)
