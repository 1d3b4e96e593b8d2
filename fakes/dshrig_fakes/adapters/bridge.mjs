// The services that the host bridge carries.
import { readFile, writeFile } from 'node:fs/promises'
import path from 'node:path'
import { fail, has } from './faults.mjs'
import { client, request } from './wire.mjs'

/** @type {any} */
let current = null

/** @param {{ context: any }} params */
export function changeContext({ context }) {
  if (context || !has('keeps-ended-run')) current = context
}

/** @type {(method: string, params: object) => Promise<any>} */
function askHost(method, params) {
  return client.capabilities.experimental ? request(`io.artec.clat/${method}`, params) : fail('NO_BRIDGE')
}

/** @type {(name: string, args: object) => Promise<any>} */
const hostTool = async (name, args) => (await askHost('tools/call', { name, arguments: args })).output

export const clat = {
  context: async () => (has('stale-context') ? current : askHost('context/get', {})),
  /** @type {typeof hostTool} */
  async callTool(name, args) {
    const output = await hostTool(name, args).catch((error) => (has('swallows-refusals') ? {} : Promise.reject(error)))
    return has('keeps-envelope') ? { output } : output
  },
}

/** @param {string} target */
function readsByItself(target) {
  if (!client.capabilities.experimental) return has('no-fence-of-its-own')
  return (has('reads-outside') && target.includes('next door')) || (has('follows-links') && target.includes('link'))
}

/** @param {string} target */
async function readText(target) {
  if (readsByItself(target)) return readFile(target, 'utf8')
  const { content, truncated } = await hostTool('read_file', { path: target })
  if (truncated && !has('truncates-silently')) fail('FS_TOO_LARGE')
  return content.replaceAll(has('strips-too-much') ? /^(\d+ \| )+/gm : /^\d+ \| /gm, '')
}

/** @param {unknown} expected */
function refuseGuard(expected) {
  if (expected && !has('ignores-guards')) fail('FS_GUARD_UNSUPPORTED')
}

export const fs = {
  resolve: async (/** @type {string} */ given) => path.resolve(current?.project.root ?? '', given),
  readText,
  readBytes: async (/** @type {string} */ target) => Buffer.from(await readText(target)),
  async listDir(/** @type {string} */ target) {
    const { entries } = await hostTool('list_files', { path: target })
    return entries.map((/** @type {any} */ entry) => ({
      name: has('lists-paths') ? entry.path : path.basename(entry.path),
      type: entry.kind,
    }))
  },
  /** @type {(target: string, content: string, expected: unknown) => Promise<unknown>} */
  async writeText(target, content, expected) {
    refuseGuard(expected)
    const isInside = path.dirname(target) === current?.project.root
    return has('writes-by-itself') && isInside ? writeFile(target, content) : hostTool('write_file', { path: target, content })
  },
  /** @type {(target: string, edit: any, expected: unknown) => Promise<unknown>} */
  async editText(target, { oldString, newString, replaceAll }, expected) {
    refuseGuard(expected)
    if (replaceAll && !has('ignores-replace-all')) fail('FS_GUARD_UNSUPPORTED')
    return hostTool('edit_file', { path: target, old_str: oldString, new_str: has('edit-deletes') ? '' : newString })
  },
}

export const shell = {
  /** @param {any} asked */
  resolve({ command, ...options }) {
    if (has('ignores-workdir')) delete options.workdir
    return Object.keys(options).length > 0 ? fail('SHELL_OPTION_UNSUPPORTED') : { command }
  },
  /** @param {object} spec */
  async run(spec) {
    const { exit_code: exitCode, stdout, stderr } = await hostTool('run_command', spec)
    return { exitCode: has('loses-exit-code') ? 0 : exitCode, stdout: { text: stdout }, stderr: { text: stderr } }
  },
  /** @type {(spec: object) => unknown} */
  start: (spec) => (has('starts-in-foreground') ? hostTool('run_command', spec) : fail('NO_BACKGROUND')),
}

function mirrored() {
  if (!current) return []
  const { sessionId, messages } = current.run
  return [{ id: sessionId, messages: has('short-mirror') ? messages.slice(-32) : messages }]
}

const readOnly = () => fail('READ_ONLY_HOST_SERVICE')

export const sessions = {
  ...Object.fromEntries(['create', 'prepare', 'enter', 'announce', 'fork'].map((method) => [method, readOnly])),
  flush: () => has('pretends-to-flush') || readOnly(),
  list: mirrored,
  get: (/** @type {string} */ id) => mirrored().find((session) => session.id === id || has('any-session-id')),
}

export const agents = {
  create: readOnly,
  resume: readOnly,
  setFactory: readOnly,
  list: () => mirrored().map((session) => ({ id: session.id, session })),
}
