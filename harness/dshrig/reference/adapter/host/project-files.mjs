// CLAT's file tools, for a client that has none. Each path has passed the fence.
import { isUtf8 } from 'node:buffer'
import { chmod, mkdir, readFile, readdir, rename, rm, stat, writeFile } from 'node:fs/promises'
import { dirname, join, relative, sep } from 'node:path'
import { failure } from './failures.mjs'

const MAX_FILE_BYTES = 2 ** 20
const MAX_SEARCHED_ENTRIES = 20_000
const NOT_ENTERED = new Set(['.git', 'node_modules'])

/**
 * @param {string} path
 * @param {number} limit
 */
export async function readWhole(path, limit) {
  const info = await stat(path)
  if (!info.isFile()) throw failure('FS_NOT_REGULAR_FILE', `${path} is no regular file`)
  if (info.size > limit) throw failure('FS_TOO_LARGE', `${path} is larger than the limit of ${limit} bytes`)
  return readFile(path)
}

/**
 * @param {Buffer} bytes
 * @param {string} path
 */
export function asText(bytes, path) {
  if (!isUtf8(bytes) || bytes.includes(0)) throw failure('FS_NOT_TEXT', `${path} is not UTF-8 text`)
  return bytes.toString()
}

/** @param {string} path */
const readText = async (path) => asText(await readWhole(path, MAX_FILE_BYTES), path)

/** @param {string} text */
const linesOf = (text) => (text ? text.replace(/\r?\n$/, '').split(/\r?\n/) : [])

/**
 * @param {string} text
 * @param {string} old
 * @param {string} replacement
 */
export function replaceOnce(text, old, replacement) {
  const at = old ? text.indexOf(old) : -1
  if (at < 0) throw failure('FS_EDIT_NOT_FOUND', 'the text to replace is not in the file')
  if (text.includes(old, at + 1)) throw failure('FS_AMBIGUOUS_EDIT', 'the text to replace is in the file more than once')
  return text.slice(0, at) + replacement + text.slice(at + old.length)
}

/**
 * In one step, so that a failure leaves the old content.
 * @param {string} path
 * @param {string} content
 */
async function replaceFile(path, content) {
  const bytes = Buffer.byteLength(content)
  if (bytes > MAX_FILE_BYTES) throw failure('FS_TOO_LARGE', `a write is limited to ${MAX_FILE_BYTES} bytes`)
  const old = await stat(path).catch(() => undefined)
  if (old && !old.isFile()) throw failure('FS_NOT_REGULAR_FILE', `${path} is no regular file`)
  const draft = join(dirname(path), `.${crypto.randomUUID()}.tmp`)
  await mkdir(dirname(path), { recursive: true })
  try {
    await writeFile(draft, content, { flag: 'wx', mode: old?.mode })
    if (old) await chmod(draft, old.mode)
    await rename(draft, path)
  } finally {
    await rm(draft, { force: true })
  }
  return { bytes, created: !old }
}

/**
 * Links are listed, and never followed.
 * @param {string} root
 * @param {string} folder
 * @param {number} depth
 * @returns {AsyncGenerator<{ path: string, kind: string }>}
 */
async function* walk(root, folder, depth) {
  const entries = await readdir(folder, { withFileTypes: true })
  for (const entry of entries.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
    const path = join(folder, entry.name)
    const kind = entry.isDirectory() ? 'directory' : entry.isFile() ? 'file' : entry.isSymbolicLink() ? 'symlink' : 'other'
    yield { path: shown(root, path), kind }
    if (kind === 'directory' && depth > 0 && !NOT_ENTERED.has(entry.name)) yield* walk(root, path, depth - 1)
  }
}

/**
 * @param {string} root
 * @param {string} path
 */
const shown = (root, path) => relative(root, path).replaceAll(sep, '/')

/** @type {Record<string, (root: string, args: any, signal: AbortSignal) => Promise<object>>} */
export const projectTools = {
  async list_files(root, { path, max_depth = 2, max_entries = 200 }) {
    const entries = []
    for await (const entry of walk(root, path, Math.min(max_depth, 8))) {
      if (entries.length >= Math.min(max_entries, 2000)) return { entries, truncated: true }
      entries.push(entry)
    }
    return { entries, truncated: false }
  },

  async read_file(_, { path, start_line = 1, end_line, max_bytes = 64 * 1024 }) {
    const output = { start_line, end_line: start_line - 1, content: '', truncated: false }
    let room = max_bytes
    for (const line of linesOf(await readText(path)).slice(start_line - 1, end_line)) {
      const numbered = `${output.end_line + 1} | ${line}\n`
      room -= Buffer.byteLength(numbered)
      if (room < 0) return { ...output, truncated: true }
      output.content += numbered
      output.end_line++
    }
    return output
  },

  async search(root, { path, query, case_sensitive = false, max_results = 50 }, signal) {
    if (!query) throw failure('INVALID_ARGS', 'search needs a query')
    const fold = (/** @type {string} */ text) => (case_sensitive ? text : text.toLowerCase())
    const entries = (await stat(path)).isDirectory() ? walk(root, path, Infinity) : [{ path: shown(root, path), kind: 'file' }]
    /** @type {object[]} */
    const matches = []
    let [seen, searched] = [0, 0]
    const output = (/** @type {boolean} */ truncated) => ({ query, matches, files_searched: searched, truncated })
    for await (const entry of entries) {
      if (signal.aborted || ++seen > MAX_SEARCHED_ENTRIES) return output(true)
      const content = entry.kind === 'file' ? await readText(join(root, entry.path)).catch(() => undefined) : undefined
      if (content === undefined) continue
      searched++
      for (const [index, text] of linesOf(content).entries()) {
        if (!fold(text).includes(fold(query))) continue
        if (matches.length >= Math.min(max_results, 500)) return output(true)
        matches.push({ path: entry.path, line: index + 1, text })
      }
    }
    return output(false)
  },

  write_file: (_, { path, content }) => replaceFile(path, content),

  edit_file: async (_, { path, old_str, new_str }) => replaceFile(path, replaceOnce(await readText(path), old_str, new_str)),
}
