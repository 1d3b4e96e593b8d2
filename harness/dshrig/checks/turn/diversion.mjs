// Sends every connection that would leave the host to one port of its own, whichever client makes it.
import { syncBuiltinESMExports } from 'node:module'
import net from 'node:net'
import tls from 'node:tls'
import { around } from '../../internals.mjs'

const LOCAL = /^(localhost|127(\.\d+){3}|\[?::1\]?)$/i

/** @type {Set<number>} As asked for and as bound, which differ where the floor keeps trials apart. */
const ownPorts = new Set()

export function noteOwnPorts() {
  around(net.Server.prototype, '_listen2', (proceed, [, asked], server) => {
    proceed()
    ownPorts.add(asked).add(server.address()?.port)
  })
}

/** @param {{ path?: string, host?: string, port?: unknown }} target */
const leavesHost = ({ path, host, port }) => !path && Number(port) > 0 && !(LOCAL.test(host || 'localhost') && ownPorts.has(Number(port)))

/** @param {any[]} args Of a `connect`, in any of its forms. */
function targetOf(args) {
  const ofType = (/** @type {string[]} */ ...types) => args.flat().filter((one) => types.includes(typeof one))
  const [port, host] = ofType('number', 'string')
  return Object.assign({ port, host }, ...ofType('object'), { listener: ofType('function')[0] })
}

/**
 * @param {string} origin
 * @returns {() => void} Undoes it.
 */
export function divertTo(origin) {
  const { hostname, port } = new URL(origin)
  const there = { host: hostname, port: Number(port) }
  const undo = [
    around(net.Socket.prototype, 'connect', (proceed, args) => {
      const target = targetOf(args)
      if (leavesHost(target)) args.splice(0, args.length, there, target.listener)
      return proceed()
    }),
    // No certificate would satisfy every client, so each gets a plain socket that says it is secure.
    around(tls, 'connect', (proceed, args) => {
      const target = targetOf(args)
      const isTunnelled = target.socket?.remotePort === there.port
      if (!isTunnelled && !leavesHost(target)) return proceed()
      const socket = Object.assign(target.socket ?? net.connect(there), { encrypted: true, authorized: true })
      const announce = () => socket.emit('secureConnect')
      if (target.listener) socket.once('secureConnect', target.listener)
      if (socket.connecting) socket.once('connect', announce)
      else process.nextTick(announce)
      return socket
    }),
    // The floor judges a fetch by its URL, and would record as denied what is answered.
    around(globalThis, 'fetch', (proceed, args) => {
      const url = URL.parse(args[0]?.url ?? String(args[0]))
      if (url?.hostname && leavesHost({ host: url.hostname, port: url.port || 80 })) {
        const diverted = origin + url.pathname + url.search
        args[0] = args[0] instanceof Request ? new Request(diverted, args[0]) : diverted
      }
      return proceed()
    }),
    syncBuiltinESMExports,
  ]
  syncBuiltinESMExports()
  return () => undo.forEach((step) => step())
}
