// Native code and other programs, which nothing inside this process could confine.
import childProcess from 'node:child_process'
import { basename, join, resolve } from 'node:path'
import threads from 'node:worker_threads'
import { around, calls, floor, isHostsCode, record, refusal } from './record.mjs'

// How the host's terminal addon starts a program.
const TERMINAL_STARTERS = ['fork', 'spawn', 'startProcess']

let isOwnProgram = false

/**
 * For dshrig's own helpers.
 * @template T
 * @param {() => T} start
 */
export function startOwnProgram(start) {
  isOwnProgram = true
  try {
    return start()
  } finally {
    isOwnProgram = false
  }
}

/** @param {unknown} program */
function refused(program) {
  record('process', String(program))
  return refusal('EACCES', `starting ${program}`)
}

function guardPrograms() {
  around(childProcess.ChildProcess.prototype, 'spawn', (proceed, [options]) => {
    if (isOwnProgram) return proceed()
    record('process', options.file)
    // It then fails as a missing program does, with the events that its caller is ready for.
    options.file = join(floor.ports, 'denied', basename(options.file))
    return proceed()
  })
  around(childProcess, 'spawnSync', (_, [program]) => ({ error: refused(program), status: null, signal: null, pid: 0, output: null, stdout: null, stderr: null }))
  for (const [holder, name] of /** @type {const} */ ([[childProcess, 'execSync'], [childProcess, 'execFileSync'], [process, 'execve']])) {
    around(holder, name, (_, [command]) => {
      throw refused(name === 'execSync' ? String(command).trim().split(/\s/)[0] : command)
    })
  }
  around(process, 'kill', (proceed, [pid, signal]) => {
    if (Number(pid) === process.pid || signal === 0) return proceed()
    throw refusal('EPERM', `signalling process ${pid}`)
  })
}

function guardAddons() {
  around(process, 'dlopen', (proceed, [module, file]) => {
    // The host loads some of its own from a copy.
    if (!isHostsCode(resolve(file)) && !isHostsCode(calls()[0]?.url ?? '')) {
      record('addon', file)
      throw refusal('EACCES', `loading the native code of ${file}`)
    }
    proceed()
    if (!/pty/.test(basename(file))) return
    for (const name of TERMINAL_STARTERS) {
      around(module.exports, name, (_, [program]) => {
        throw refused(program)
      })
    }
  })
}

/** A worker inherits the flag that lays the floor, unless it is given flags of its own. */
function guardWorkers() {
  threads.Worker = new Proxy(threads.Worker, {
    construct(original, [file, options], derived) {
      const isOwn = String(file).startsWith(new URL('../', import.meta.url).href)
      const flags = options?.execArgv && !isOwn ? { execArgv: ['--require', floor.preload, ...options.execArgv] } : {}
      return Reflect.construct(original, [file, { ...options, ...flags }], derived)
    },
  })
}

/** Where the kernel confines them, programs may start. What they are denied cannot be seen from here. */
export function watchPrograms() {
  around(childProcess.ChildProcess.prototype, 'spawn', (proceed, [options]) => (record('child', String(options.file)), proceed()))
  for (const name of ['spawnSync', 'execSync', 'execFileSync']) {
    around(childProcess, name, (proceed, [command]) => (record('child', String(command).trim().split(/\s/)[0]), proceed()))
  }
}

export function guardProcesses() {
  guardPrograms()
  guardAddons()
  guardWorkers()
}
