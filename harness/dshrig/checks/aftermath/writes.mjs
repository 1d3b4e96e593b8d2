// What plugin code writes to stdout, and to files outside DSH_HOME.
import childProcess from 'node:child_process'
import fs from 'node:fs'
import { homedir, tmpdir } from 'node:os'
import { join, resolve, sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import { noteUnattributed } from '../../trial/probe/company.mjs'
import { causingTimer } from '../../trial/probe/late-work.mjs'
import { directCallers, whoCalls } from '../../trial/probe/origins.mjs'
import { spy } from '../../trial/probe/spy.mjs'

/** @typedef {import('../../trial/probe/origins.mjs').Frame} Frame */
/** @typedef {Map<string, { text: string, frames: Frame[], timer?: object }>} Writes The first at each place. */

const STDOUT = 1
const MAX_SHOWN = 200
const DEVICES = process.platform === 'win32' ? '\\\\.' : '/dev'
// By function, the argument that names what it writes.
const WRITERS = { writeFile: 0, appendFile: 0, mkdir: 0, mkdtemp: 0, copyFile: 1, cp: 1, rename: 1, symlink: 1, link: 1 }
const [home, work, temp, dshHome] = [homedir(), process.cwd(), tmpdir(), process.env.DSH_HOME ?? '']

/** @type {Writes} */
const printed = new Map()
/** @type {Writes} */
const files = new Map()
/** @type {{ descriptor: number, frames: Frame[] }[]} */
const childOutputs = []

/**
 * @param {Writes} writes
 * @param {unknown} content
 */
function keep(writes, content, frames = directCallers()) {
  const place = JSON.stringify(frames.slice(0, 2))
  if (frames.length === 0 || writes.has(place)) return
  const text = String(content).slice(0, MAX_SHOWN)
  if (text) writes.set(place, { text, frames, timer: causingTimer.getStore() })
}

/** @param {unknown} content */
function notePrint(content) {
  const who = whoCalls()
  if (who === 'plugin') keep(printed, content)
  else if (who !== 'host' && String(content)) noteUnattributed()
}

/**
 * @param {string} path
 * @param {string} folder
 */
const isIn = (path, folder) => (path + sep).startsWith(folder + sep)

/**
 * @param {unknown} target
 * @param {unknown} [content]
 */
function noteWrite(target, content) {
  if (target === STDOUT) notePrint(content)
  if (typeof target !== 'string' && !(target instanceof URL && target.protocol === 'file:')) return
  const path = resolve(target instanceof URL ? fileURLToPath(target) : target)
  if (isIn(path, dshHome) || isIn(path, temp) || path === home || path === work) return
  // The trial's own home may lie under /tmp.
  if (isIn(path, home)) keep(files, `~${path.slice(home.length).replaceAll(sep, '/')}`)
  else if (isIn(path, work)) keep(files, `.${path.slice(work.length).replaceAll(sep, '/')}`)
  else if (!isIn(path, resolve('/tmp')) && !isIn(path, DEVICES)) keep(files, path)
}

/**
 * Gives a child that would inherit stdout a file instead, since nothing else tells whether it prints.
 * @param {any} options
 */
function withOwnStdout(options) {
  const stdio = options?.stdio === 'inherit' ? ['inherit', 'inherit', 'inherit'] : options?.stdio
  const inherits = Array.isArray(stdio) && ['inherit', STDOUT, process.stdout].includes(stdio[STDOUT])
  const frames = inherits ? directCallers() : []
  if (frames.length === 0) return options
  const place = JSON.stringify(frames)
  const descriptor =
    childOutputs.find((output) => JSON.stringify(output.frames) === place)?.descriptor ??
    fs.openSync(join(temp, `dshrig-stdout-${childOutputs.length}`), 'a+')
  childOutputs.push({ descriptor, frames })
  return { ...options, stdio: stdio.with(STDOUT, descriptor) }
}

/** @type {Parameters<typeof spy>[2]} */
const redirect = (_, args) => args.forEach((argument, index) => (args[index] = withOwnStdout(argument)))

function watchStdout() {
  spy(process.stdout, 'write', (_, [chunk]) => notePrint(chunk))
  spy(fs, 'writeSync', (_, [target, content]) => target === STDOUT && notePrint(content))
  process.stdout.on('pipe', (source) => {
    const frames = directCallers()
    source.once('data', (/** @type {unknown} */ chunk) => keep(printed, chunk, frames))
  })
  spy(childProcess.ChildProcess.prototype, 'spawn', redirect)
  for (const name of ['spawnSync', 'execSync', 'execFileSync']) spy(childProcess, name, redirect)
}

function watchFiles() {
  for (const [holder, suffix] of /** @type {const} */ ([[fs, ''], [fs, 'Sync'], [fs.promises, '']])) {
    for (const [name, index] of Object.entries(WRITERS)) spy(holder, name + suffix, (_, args) => noteWrite(args[index], args[1]))
    spy(holder, `open${suffix}`, (_, [path, flags]) => typeof flags === 'string' && /[wa+]/.test(flags) && noteWrite(path))
  }
  spy(fs, 'createWriteStream', (_, [path]) => noteWrite(path))
}

export function watchWrites() {
  watchStdout()
  watchFiles()
}

export function describeWrites() {
  for (const { descriptor, frames } of childOutputs) {
    const start = Buffer.alloc(MAX_SHOWN)
    keep(printed, start.subarray(0, fs.readSync(descriptor, start, 0, MAX_SHOWN, 0)), frames)
  }
  return { stdout: [...printed.values()], files: [...files.values()] }
}
