// ctx.fs, over the bridge.
import { hash } from 'node:crypto'
import { basename, dirname, join, resolve } from 'node:path'
import { Readable } from 'node:stream'
import { pathToFileURL } from 'node:url'
import { codeOf, failure } from './failures.mjs'
import { contains, fenced } from './fence.mjs'
import { asText, replaceOnce } from './project-files.mjs'

/** @typedef {{ targetKey: string, displayPath: string }} Target */

const MAX_ENTRIES = 2000
// A client gives no code of its own for a file that is not there.
const ABSENT = ['FS_NOT_FOUND', 'FS_NOT_DIRECTORY', 'CLIENT_ERROR']

/** @param {string | Buffer} content */
const versionOf = (content) => hash('sha256', content)

/** @param {string} path */
const targetAt = (path) => ({ targetKey: path, displayPath: path })

/** @param {string[]} codes */
const unless = (codes) => (/** @type {unknown} */ error) => {
  if (!codes.includes(codeOf(error))) throw error
  return undefined
}

/** @param {string} what */
const unguarded = (what) => failure('FS_GUARD_UNSUPPORTED', `${what} cannot be done in one step through the adapter's file tools`)

/** @param {import('./bridge.mjs').Bridge} bridge */
export function fsService(bridge) {
  /** @type {(path: string, signal?: AbortSignal) => Promise<{ name: string, type: string }[]>} */
  const entriesIn = async (path, signal) => {
    const { entries, truncated } = await bridge.callTool('list_files', { path, max_depth: 0, max_entries: MAX_ENTRIES }, signal)
    if (truncated) throw failure('FS_TOO_LARGE', `${path} has more than the limit of ${MAX_ENTRIES} entries`)
    return entries.map((/** @type {any} */ entry) => ({ name: basename(entry.path), type: entry.kind }))
  }
  /** @type {(target: Target, signal?: AbortSignal) => Promise<string>} */
  const readText = async ({ targetKey }, signal) => asText(await bridge.read(targetKey, signal), targetKey)

  /** @type {(path: string, options?: { cwd?: string }, signal?: AbortSignal) => Promise<object | undefined>} */
  const lstat = async (path, options, signal) => {
    const root = await bridge.awaitRoot()
    const place = resolve(root, options?.cwd ?? '.', path)
    if (place === resolve(root)) return { type: 'directory', version: versionOf(place) }
    const entries = await entriesIn(dirname(place), signal).catch(unless(ABSENT))
    const entry = entries?.find(({ name }) => name === basename(place))
    return entry && { type: entry.type, version: versionOf(place) }
  }

  return {
    sandboxMode: undefined,
    lstat,
    readText,
    processPath: (/** @type {Target} */ target) => target.targetKey,
    fileUrl: (/** @type {Target} */ target) => pathToFileURL(target.targetKey).href,
    contains: (/** @type {Target} */ parent, /** @type {Target} */ child) => contains(parent.targetKey, child.targetKey),

    /** @type {(path: string, options?: { cwd?: string }) => Promise<Target>} */
    async resolve(path, options) {
      const root = await bridge.awaitRoot()
      return targetAt(fenced(root, resolve(root, options?.cwd ?? '.', path)))
    },

    /** @type {(target: Target, signal?: AbortSignal) => Promise<object | undefined>} */
    async stat({ targetKey: path }, signal) {
      const listing = await bridge.callTool('list_files', { path, max_depth: 0, max_entries: 1 }, signal).catch(unless(ABSENT))
      if (listing) return { type: 'directory', version: versionOf(path) }
      try {
        const bytes = await bridge.read(path, signal)
        return { type: 'file', version: versionOf(bytes), size: bytes.length }
      } catch (error) {
        if (codeOf(error) === 'FS_TOO_LARGE') return { type: 'file', version: versionOf(path) }
        unless([...ABSENT, 'FS_NOT_REGULAR_FILE'])(error)
        return codeOf(error) === 'FS_NOT_FOUND' ? undefined : lstat(path, {}, signal)
      }
    },

    /** @type {(target: Target, signal?: AbortSignal) => Promise<AsyncIterable<string>>} */
    streamText: async (target, signal) => Readable.from([await readText(target, signal)]),

    /** @type {(target: Target, signal: AbortSignal | undefined, maxBytes: number) => Promise<Uint8Array>} */
    async readBytes({ targetKey }, signal, maxBytes) {
      const bytes = await bridge.read(targetKey, signal)
      if (bytes.length > maxBytes) throw failure('FS_TOO_LARGE', `${targetKey} is larger than ${maxBytes} bytes`)
      return new Uint8Array(bytes)
    },

    /** @type {(target: Target, signal?: AbortSignal) => Promise<object[]>} */
    async listDir({ targetKey }, signal) {
      const entries = await entriesIn(targetKey, signal)
      return entries
        .toSorted((a, b) => (a.name < b.name ? -1 : 1))
        .map(({ name, type }) => ({ name, type: type === 'symlink' ? 'other' : type, target: targetAt(join(targetKey, name)) }))
    },

    /** @type {(target: Target, content: string, expected?: unknown, signal?: AbortSignal) => Promise<object>} */
    async writeText(target, content, expected, signal) {
      if (expected !== undefined) throw unguarded('a write with a version guard')
      const before = await readText(target, signal).catch(unless([...ABSENT, 'FS_TOO_LARGE', 'FS_NOT_TEXT']))
      const { created = before === undefined } = await bridge.callTool('write_file', { path: target.targetKey, content }, signal)
      return { operation: created ? 'create' : 'update', version: versionOf(content), before: before ?? null, after: content }
    },

    /** @type {(target: Target, edit: any, expected?: unknown, signal?: AbortSignal) => Promise<object>} */
    async editText(target, { oldString, newString, replaceAll }, expected, signal) {
      if (expected !== undefined || replaceAll) throw unguarded('an edit with a version guard or replaceAll')
      const before = await readText(target, signal)
      const after = replaceOnce(before, oldString, newString)
      await bridge.callTool('edit_file', { path: target.targetKey, old_str: oldString, new_str: newString }, signal)
      return { version: versionOf(after), before, after }
    },
  }
}
