// The floor's settings, and the record of what was denied.
import fs from 'node:fs'
import { getCallSites } from 'node:util'
import { passedOnFor } from './stacks.mjs'

/**
 * @typedef {object} Floor
 * @property {'namespaces' | 'landlock' | 'node' | 'none'} tier What enforces the floor.
 * @property {string} preload The file that lays the floor.
 * @property {string} record File that takes one JSON object a line.
 * @property {string} ports Folder with a file for each of the trial's ports, holding the real one.
 * @property {string[]} host The folder of the host's own code, as a path and as a URL.
 * @property {string[]} readable
 * @property {string[]} writable
 */

export const floor = /** @type {Floor} */ ({})
// Taken before they are guarded or watched.
export const { readFileSync, readdirSync, existsSync } = fs
const { openSync, writeSync, closeSync } = fs

/**
 * `writeFileSync` calls functions that the probe watches, and the plugin on the stack would be the writer.
 * @param {string} file
 * @param {string} text
 * @param {'a' | 'w'} flag
 */
export function writeUnseen(file, text, flag) {
  const descriptor = openSync(file, flag)
  writeSync(descriptor, text)
  closeSync(descriptor)
}

const MAX_RECORDS = 500
// Finding the callers takes time, and some variables are looked for with every module.
const MAX_LOOKS_PER_TARGET = 20
const MAX_CALLS = 40
const MAX_TEXT = 500

/** @type {Map<string, number>} */
const looks = new Map()
const recorded = new Set()
const ownUrl = new URL('../../', import.meta.url).href

/** @param {string} name */
export const isHostsCode = (name) => floor.host.some((folder) => name.includes(folder))

/** The code of the host and of plugins that is running, innermost first. */
export function calls() {
  const passed = passedOnFor?.map((site) => ({ scriptName: site.getFileName() ?? '', lineNumber: site.getLineNumber() ?? 0 }))
  return (passed ?? getCallSites(MAX_CALLS, { sourceMap: false }))
    .map((site) => ({ url: site.scriptName, line: site.lineNumber }))
    .filter(({ url }) => url && !url.startsWith('node:') && !url.startsWith(ownUrl))
}

/**
 * @param {'network' | 'read' | 'write' | 'process' | 'child' | 'addon' | 'variable'} kind
 * @param {string} target
 * @param {ReturnType<typeof calls>} [earlier] Where it was asked for, if not here.
 */
export function record(kind, target, earlier) {
  const count = (looks.get(kind + target) ?? 0) + 1
  if (count > MAX_LOOKS_PER_TARGET || recorded.size >= MAX_RECORDS) return
  looks.set(kind + target, count)
  const stack = earlier ?? calls()
  const isHosts = stack.every(({ url }) => isHostsCode(url))
  // The host looks for much that it can do without.
  if (isHosts && (kind === 'variable' || kind === 'child')) return
  const line = JSON.stringify({ kind, target: target.slice(0, MAX_TEXT).toWellFormed(), stack: isHosts ? [] : stack })
  if (recorded.has(line)) return
  recorded.add(line)
  writeUnseen(floor.record, `${line}\n`, 'a')
}

/**
 * @param {string} code
 * @param {string} what
 */
export function refusal(code, what) {
  return Object.assign(new Error(`${code}: dshrig's sandbox denies ${what}`), { code })
}

/**
 * @param {any} holder
 * @param {string} method
 * @param {(proceed: () => any, args: any[], self: any) => any} instead May change the arguments.
 */
export function around(holder, method, instead) {
  if (typeof holder[method] !== 'function') return
  // A proxy keeps the function's own properties, which `util.promisify` reads.
  holder[method] = new Proxy(holder[method], {
    apply: (original, self, args) => instead(() => Reflect.apply(original, self, args), args, self),
  })
}

/**
 * Fails as the function would have: through its promise, its callback, or at once.
 * @param {Error} error
 * @param {any[]} args
 * @param {'promise' | 'callback' | 'throw'} style
 */
export function fail(error, args, style) {
  if (style === 'promise') return Promise.reject(error)
  if (style === 'throw' || typeof args.at(-1) !== 'function') throw error
  return process.nextTick(args.at(-1), error)
}
