// Files outside the trial's list. Node's permission model cannot do this: it also disables fsync and fchmod,
// and makes `existsSync` throw, so that no host starts under it.
import fs from 'node:fs'
import { registerHooks } from 'node:module'
import { basename, dirname, join, resolve, sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import v8 from 'node:v8'
import { around, fail, floor, record, refusal } from './record.mjs'

/** @typedef {'look' | 'read' | 'write' | 'link'} Use `link` changes a name, and never what it leads to. */

const WRITING = fs.constants.O_WRONLY | fs.constants.O_RDWR | fs.constants.O_CREAT | fs.constants.O_TRUNC
/** @type {[(Use | undefined)[], string][]} What these functions do with their first arguments. */
const USES = [
  [['look'], 'access exists lstat readlink realpath stat'],
  [['read'], 'readFile readdir opendir openAsBlob watch'],
  [['write'], 'writeFile appendFile truncate chmod chown utimes mkdir mkdtemp mkdtempDisposable'],
  [['link'], 'rm rmdir unlink lchown lutimes'],
  [['read', 'write'], 'copyFile cp'],
  [['link', 'link'], 'rename link'],
  [[undefined, 'link'], 'symlink'],
]
const DEVICES = /^(\/dev\/(null|std(in|out|err)|fd\/\d+)|\\\\[.?]\\nul\\?)$/i
const realpath = fs.realpathSync.native

/** @param {string} path */
const comparable = (path) => (process.platform === 'win32' ? path.replace(/^\\\\\?\\/, '').toLowerCase() : path) + sep

/** @type {Record<'read' | 'write', string[]>} */
const allowed = { read: [], write: [] }

/**
 * @param {string} path
 * @returns {string} With no link on the way, though its end may not exist yet.
 */
function real(path) {
  try {
    return realpath(path)
  } catch {
    return dirname(path) === path ? path : join(real(dirname(path)), basename(path))
  }
}

/**
 * @param {unknown} target
 * @param {Use} use
 * @returns {Error | undefined} The refusal, if it falls to this module to make one.
 */
export function check(target, use) {
  const isUrl = target instanceof URL && target.protocol === 'file:'
  if (!isUrl && typeof target !== 'string' && !Buffer.isBuffer(target)) return undefined
  const path = resolve(isUrl ? fileURLToPath(target) : String(target))
  const kind = use === 'look' || use === 'read' ? 'read' : 'write'
  const isAllowed = (/** @type {string} */ name) =>
    allowed[kind].some((folder) => name.startsWith(folder) || (use === 'look' && folder.startsWith(name)))
  // Following links is slow, and nearly all reads are of modules.
  if ((kind === 'read' || floor.tier !== 'node') && isAllowed(comparable(path))) return undefined
  if (DEVICES.test(path) || isAllowed(comparable(use === 'link' ? join(real(dirname(path)), basename(path)) : real(path)))) return undefined
  record(kind, path)
  if (floor.tier === 'namespaces') return undefined
  // Absent, as it is in a namespace. Code that finds a file and then may not read it seldom carries on.
  return Object.assign(kind === 'read' ? refusal('ENOENT', `reading '${path}'`) : refusal('EACCES', `writing '${path}'`), { path })
}

/**
 * @param {any} holder
 * @param {string} method
 * @param {Parameters<typeof fail>[2]} style
 * @param {(args: any[]) => (Use | undefined)[]} usesOf
 */
function guard(holder, method, style, usesOf) {
  around(holder, method, (proceed, args) => {
    const error = usesOf(args).reduce((/** @type {Error | undefined} */ first, use, index) => first ?? (use && check(args[index], use)), undefined)
    if (!error) return proceed()
    if (method === 'existsSync') return false
    if (method === 'exists') return process.nextTick(args[1], false)
    return method.endsWith('statSync') && args[1]?.throwIfNoEntry === false ? undefined : fail(error, args, style)
  })
}

/**
 * @param {any[]} args
 * @returns {Use[]}
 */
function opening([, flags]) {
  return [(typeof flags === 'number' ? flags & WRITING : typeof flags === 'string' && /[wa+]/.test(flags)) ? 'write' : 'read']
}

function guardOtherReaders() {
  guard(process, 'loadEnvFile', 'throw', () => ['read'])
  guard(process.report, 'writeReport', 'throw', () => ['write'])
  guard(v8, 'writeHeapSnapshot', 'throw', () => ['write'])
  around(process, 'getBuiltinModule', (proceed, [name]) => {
    const loaded = proceed()
    if (name === 'node:sqlite') guardDatabases()
    return loaded
  })
  registerHooks({
    resolve(specifier, context, next) {
      const resolved = next(specifier, context)
      const error = resolved.url.startsWith('file:') && check(new URL(resolved.url), 'read')
      if (error) throw error
      if (resolved.url === 'node:sqlite') guardDatabases()
      return resolved
    },
  })
}

let hasGuardedDatabases = false

/** Not before its first use, since some releases of Node warn when it is loaded. */
function guardDatabases() {
  if (hasGuardedDatabases) return
  hasGuardedDatabases = true
  const sqlite = process.getBuiltinModule('node:sqlite')
  sqlite.DatabaseSync = new Proxy(sqlite.DatabaseSync, {
    construct(original, args, derived) {
      const error = args[0] && args[0] !== ':memory:' && check(args[0], 'write')
      if (error) throw error
      const database = Reflect.construct(original, args, derived)
      // ATTACH and VACUUM INTO open further files.
      const { SQLITE_ATTACH, SQLITE_DENY, SQLITE_OK } = sqlite.constants
      /** @type {(action: number, file: string | null) => number} */
      const authorize = (action, file) => (action === SQLITE_ATTACH && file && file !== ':memory:' && check(file, 'write') ? SQLITE_DENY : SQLITE_OK)
      if (database.isOpen) database.setAuthorizer(authorize)
      return database
    },
  })
  guard(sqlite, 'backup', 'promise', () => [undefined, 'write'])
  process.getBuiltinModule('node:module').syncBuiltinESMExports()
}

export function guardFiles() {
  allowed.write = floor.writable.map(comparable)
  allowed.read = [...floor.writable, ...floor.readable].map(comparable)
  for (const [holder, suffix, style] of /** @type {const} */ ([[fs, '', 'callback'], [fs, 'Sync', 'throw'], [fs.promises, '', 'promise']])) {
    for (const [uses, names] of USES) for (const name of names.split(' ')) guard(holder, name + suffix, style, () => uses)
    guard(holder, `open${suffix}`, style, opening)
  }
  if (floor.tier === 'node') guardOtherReaders()
}
