// Runs in a worker. Code that spins blocks the host's only thread, so only another can ask where it is.
import { appendFileSync } from 'node:fs'
import { Session } from 'node:inspector'
import { workerData } from 'node:worker_threads'

/** @type {{ heartbeat: Int32Array, stallMs: number, events: string }} */
const { heartbeat, stallMs, events } = workerData

const STEP_MS = 500
const ASLEEP_CPU_MS = 2

function cpuMs() {
  const { user, system } = process.cpuUsage()
  return (user + system) / 1000
}

// Counted in processor time, or a loaded machine would make the host's own long steps look like a spin.
// Only a thread that uses none, and so sleeps in a system call, is judged by the clock.
for (let silentMs = 0; silentMs < stallMs; ) {
  const before = cpuMs()
  const hasBeaten = Atomics.wait(heartbeat, 0, 0, STEP_MS) !== 'timed-out'
  const used = cpuMs() - before
  silentMs = hasBeaten ? 0 : silentMs + (used < ASLEEP_CPU_MS ? STEP_MS : Math.min(used, STEP_MS))
}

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
