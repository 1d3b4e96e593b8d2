// ctx.shell, over the bridge: in the foreground and in the project's root only.
import { relative, resolve } from 'node:path'
import { unavailable } from './bridge.mjs'
import { failure } from './failures.mjs'
import { DEFAULT_SECONDS, MAX_OUTPUT_BYTES, MAX_SECONDS } from './project-shell.mjs'

/** @param {import('./bridge.mjs').Bridge} bridge */
export function shellService(bridge) {
  /** @param {any} request */
  function resolveRequest(request) {
    const { root } = bridge
    const option = ['env', 'dshEnv', 'stdin'].find((name) => request[name] !== undefined)
    if (option) throw failure('SHELL_OPTION_UNSUPPORTED', `ctx.shell takes no ${option} here`)
    if (relative(root, resolve(root, request.workdir ?? '.'))) {
      throw failure('SHELL_OPTION_UNSUPPORTED', "ctx.shell takes no workdir here but the project's root")
    }
    const timeoutMs = Math.min(Math.max(request.timeoutMs ?? DEFAULT_SECONDS * 1000, 1000), MAX_SECONDS * 1000)
    return { ...request, workdir: root, timeoutMs, stdoutMaxBytes: request.stdoutMaxBytes ?? MAX_OUTPUT_BYTES }
  }

  /** @param {any} spec */
  async function run(spec) {
    await bridge.awaitRoot()
    // A spec need not have come from resolve().
    const { command, timeoutMs, signal } = resolveRequest(spec)
    const output = await bridge.callTool('run_command', { command, timeout_seconds: Math.ceil(timeoutMs / 1000) }, signal)
    const stream = (/** @type {string} */ name) => ({ text: output[name] ?? '', truncated: output[`${name}_truncated`] === true })
    return {
      exitCode: output.exit_code ?? null,
      signal: output.signal?.toString() ?? null,
      timedOut: output.timed_out === true,
      aborted: false,
      timeoutMs,
      stdout: stream('stdout'),
      stderr: stream('stderr'),
    }
  }

  return {
    sandboxMode: undefined,
    resolve: resolveRequest,
    run,
    // Newer hosts have this in place of run().
    async execute(/** @type {any} */ spec) {
      const result = await run(spec)
      return { result: async () => result }
    },
    start() {
      throw unavailable('ctx.shell.start() is not available: there are no background processes here')
    },
  }
}
