// CLAT's run_command, for a client that has none.
import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { failure } from './failures.mjs'

export const DEFAULT_SECONDS = 120
export const MAX_SECONDS = 600
export const MAX_OUTPUT_BYTES = 32 * 1024
// A descendant that has left the group may hold the pipes for ever. The supervisor ends it with the server.
const DRAIN_MS = 500
const isWindows = process.platform === 'win32'

/** @param {import('node:stream').Readable} stream */
function capture(stream) {
  const kept = { bytes: Buffer.alloc(0), truncated: false }
  stream.on('data', (/** @type {Buffer} */ chunk) => {
    const room = MAX_OUTPUT_BYTES - kept.bytes.length
    kept.truncated ||= chunk.length > room
    if (room > 0) kept.bytes = Buffer.concat([kept.bytes, chunk.subarray(0, room)])
  })
  return kept
}

/** @param {import('node:child_process').ChildProcess} child */
function endGroup(child) {
  if (child.pid === undefined) return
  if (isWindows) {
    if (child.exitCode === null) spawnSync('taskkill', ['/T', '/F', '/PID', String(child.pid)], { windowsHide: true })
    return
  }
  try {
    process.kill(-child.pid, 'SIGKILL')
  } catch {
    // The group is empty already.
  }
}

/**
 * @param {string} root
 * @param {any} args
 * @param {AbortSignal} cancelled
 */
export async function runCommand(root, { command, timeout_seconds = DEFAULT_SECONDS }, cancelled) {
  const child = spawn(command, { cwd: root, shell: true, detached: !isWindows, windowsHide: true, stdio: ['ignore', 'pipe', 'pipe'] })
  const [stdout, stderr] = [capture(child.stdout), capture(child.stderr)]
  const closed = new Promise((resolve) => child.on('close', resolve))
  const end = () => endGroup(child)
  let timedOut = false
  const timer = setTimeout(() => {
    timedOut = true
    end()
  }, Math.min(timeout_seconds, MAX_SECONDS) * 1000)
  cancelled.addEventListener('abort', end)
  try {
    await once(child, 'exit')
  } finally {
    clearTimeout(timer)
    cancelled.removeEventListener('abort', end)
    end()
  }
  await Promise.race([closed, sleep(DRAIN_MS)])
  if (cancelled.aborted) throw failure('HOST_CALL_ABORTED', 'run_command was cancelled')
  return {
    command,
    exit_code: child.exitCode,
    signal: child.signalCode,
    timed_out: timedOut,
    stdout: stdout.bytes.toString(),
    stderr: stderr.bytes.toString(),
    stdout_truncated: stdout.truncated,
    stderr_truncated: stderr.truncated,
  }
}
