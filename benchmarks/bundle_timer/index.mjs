// Times a call inside the host, where the benchmark's own bridge is not part of it.
import { execFile } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { promisify } from 'node:util'
import { executeTool } from '../../harness/dshrig/internals.mjs'

export const inject = ['tools', 'subprocess']

/** @param {any} ctx */
export function apply(ctx) {
  const window = { maxBytes: 65_536 }
  /** @type {Record<string, (argv: string[]) => Promise<boolean>>} Each says whether it worked. */
  const ways = {
    bare: async ([program, ...args]) => Boolean(await promisify(execFile)(program, args)),
    async service(argv) {
      const spec = { argv, cwd: process.cwd(), graceMs: 3000, stdio: { stdin: 'ignore', stdout: window, stderr: window } }
      return (await ctx.subprocess.spawn(spec).done).exitCode === 0
    },
    async bundle() {
      const call = { callId: randomUUID(), name: 'wsl', arguments: { command: 'true', description: 'Nothing' } }
      return (await executeTool(ctx.tools, { ...call, signal: new AbortController().signal })).value?.exitCode === 0
    },
  }
  ctx.provide('secondsOf', async (/** @type {string} */ way, /** @type {string[]} */ argv) => {
    const started = performance.now()
    if (!(await ways[way](argv))) throw new Error(`the ${way} call failed`)
    return (performance.now() - started) / 1000
  })
}
