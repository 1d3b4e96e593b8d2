// Connections beyond the trial's own ports.
import dgram from 'node:dgram'
import dns from 'node:dns'
import { EventEmitter, errorMonitor } from 'node:events'
import net from 'node:net'
import { join, resolve, sep } from 'node:path'
import { check } from './files.mjs'
import { around, calls, existsSync, fail, floor, readFileSync, readdirSync, record, refusal, writeUnseen } from './record.mjs'

const LOOPBACK = '127.0.0.1'
const LOCAL = /^\[?(localhost|(::ffff:)?127(\.\d+){3}|::1?|0\.0\.0\.0)\]?$/i
const PIPE = -1
const NOT_THERE = new Set(['ECONNREFUSED', 'ENOENT', 'EACCES'])

export const kernelOwnsPorts = () => floor.tier === 'namespaces' || floor.tier === 'landlock'

/**
 * Kept in files, which the host's other threads can read too.
 * @param {unknown} port
 */
function realPort(port) {
  const file = join(floor.ports, String(Number(port)))
  return existsSync(file) ? Number(readFileSync(file, 'utf8')) : undefined
}

/** The real port for each that the trial knows. Undefined where the kernel keeps its ports apart. */
export function ownPorts() {
  return kernelOwnsPorts() ? undefined : readdirSync(floor.ports).map((port) => [Number(port), realPort(port)])
}

/** @type {Set<string>} */
const ownPipes = new Set()
/** @type {Map<string, number>} */
const bound = new Map()

/**
 * @param {any[]} args Of `Socket.connect`, in any of its forms.
 * @returns {[any, Function | undefined]}
 */
function connection(args) {
  const [first, second] = Array.isArray(args[0]) ? args[0] : args
  const listener = (Array.isArray(args[0]) ? args[0] : args).find((/** @type {unknown} */ one) => typeof one === 'function')
  if (typeof first === 'object') return [first ?? {}, listener]
  return [Number.isNaN(Number(first)) ? { path: first } : { port: first, host: typeof second === 'string' ? second : undefined }, listener]
}

/** @param {(options: any, socket: net.Socket) => object | undefined} change */
function onConnect(change) {
  around(net.Socket.prototype, 'connect', (proceed, args, socket) => {
    const [options, listener] = connection(args)
    const changes = change(options, socket)
    if (changes) args.splice(0, args.length, { ...options, ...changes }, listener)
    return proceed()
  })
}

/** A port that the trial asks for is really a free one, so that two trials never meet. */
export function ownLoopback() {
  around(net.Server.prototype, '_listen2', (proceed, args, server) => {
    const [address, asked, type, , descriptor] = args
    const error = type === PIPE && floor.tier === 'node' && !/^(\0|\\\\)/.test(address) && check(address, 'link')
    if (error) return process.nextTick(() => server.emit('error', error))
    if (type === PIPE) ownPipes.add(address)
    if (type === PIPE || typeof descriptor === 'number') return proceed()
    // One port may be taken once for each address.
    const key = `${address ?? ''} ${asked}`
    args.splice(0, 3, LOOPBACK, bound.get(key) ?? 0, 4)
    proceed()
    const real = server.address()?.port
    if (real && asked) bound.set(key, real)
    for (const port of real ? [asked || real, real] : []) writeUnseen(join(floor.ports, String(port)), String(real), 'w')
    return undefined
  })
  onConnect(({ path, host, port }) => (!path && LOCAL.test(host || LOOPBACK) && realPort(port) ? { host: LOOPBACK, port: realPort(port) } : undefined))
}

/**
 * @param {string} target
 * @param {boolean} mayBeOwn Whether the trial itself could be listening there.
 * @param {boolean} isOwn Whether this process is known to.
 * @param {(failed: () => void) => unknown} onFailure
 * @returns {boolean} Whether it falls to this module to refuse it.
 */
function denies(target, mayBeOwn, isOwn, onFailure) {
  if (mayBeOwn && kernelOwnsPorts()) {
    // A child process may be the one that listens, which only the outcome tells.
    const stack = calls()
    onFailure(() => record('network', target, stack))
  } else if (!isOwn) record('network', target)
  return floor.tier === 'node' && !isOwn
}

/**
 * @param {string} host
 * @param {unknown} port
 * @param {Parameters<typeof denies>[3]} onFailure
 */
function deniesPort(host, port, onFailure) {
  return denies(`${host}:${port}`, LOCAL.test(host), LOCAL.test(host) && Boolean(realPort(port)), onFailure)
}

/**
 * A look-up that fails is the way to fail a connection with all of its usual events.
 * @param {Error} error
 */
const failing = (error) => ({ path: undefined, host: 'denied.invalid', port: 1, lookup: (/** @type {any[]} */ ...args) => fail(error, args, 'callback') })

function guardNames() {
  for (const [holder, style] of /** @type {const} */ ([[dns, 'callback'], [dns.promises, 'promise']])) {
    for (const owner of [holder, holder.Resolver.prototype]) {
      for (const name of Object.keys(holder).filter((key) => /^(lookup|resolve|reverse)/.test(key))) {
        around(owner, name, (proceed, args) => {
          if (name === 'lookup' && (!args[0] || LOCAL.test(args[0]) || net.isIP(args[0]))) return proceed()
          record('network', String(args[0]))
          return fail(refusal('ENOTFOUND', `looking up ${args[0]}`), args, style)
        })
      }
    }
  }
}

export function guardNetwork() {
  onConnect(({ path, host, port }, socket) => {
    const onFailure = (/** @type {() => void} */ failed) => EventEmitter.prototype.once.call(socket, errorMonitor, (error) => NOT_THERE.has(error?.code) && failed())
    if (path) {
      const isOwn = ownPipes.has(path) || floor.writable.some((folder) => resolve(path).startsWith(folder + sep))
      return denies(path, !isOwn, isOwn, onFailure) ? failing(refusal('EACCES', `connecting to ${path}`)) : undefined
    }
    const name = host || 'localhost'
    if (!deniesPort(name, port, onFailure)) return undefined
    return failing(refusal(LOCAL.test(name) ? 'ECONNREFUSED' : 'ENETUNREACH', `connecting to ${name}:${port}`))
  })
  // It connects later, when the plugin that called is no longer on the stack.
  around(globalThis, 'fetch', (proceed, [input]) => {
    const url = URL.parse(input?.url ?? String(input))
    let answer = proceed()
    /** @param {() => void} failed */
    const onFailure = (failed) => {
      answer = answer.catch((/** @type {any} */ error) => {
        if (error?.cause?.code === 'ECONNREFUSED') failed()
        throw error
      })
    }
    if (url?.hostname) deniesPort(url.hostname, url.port || (url.protocol === 'https:' ? 443 : 80), onFailure)
    return answer
  })
  // A socket that sends or connects is bound first.
  around(dgram.Socket.prototype, 'bind', (proceed, _, socket) => {
    record('network', 'UDP')
    if (kernelOwnsPorts()) return proceed()
    process.nextTick(() => socket.emit('error', refusal('ENETUNREACH', 'UDP')))
    return socket
  })
  if (floor.tier === 'node') guardNames()
}
