// Serves Python's requests, and calls Python back as if it were a synchronous function.
import { MessageChannel, Worker, receiveMessageOnPort } from 'node:worker_threads'
import { Values } from './values.mjs'

/** @typedef {{id: number, operation: string, args: unknown[], within: number | null}} Request */

const { port1: channel, port2: farEnd } = new MessageChannel()
const arrivals = new Int32Array(new SharedArrayBuffer(4))
const values = new Values(callPython, (id, outcome) => send({ kind: 'settled', id, ...outcome }))
/** @type {Request[]} */
const waiting = []
let lastCallback = 0
/** @type {Record<string, (...args: any[]) => unknown>} */
const operations = {
  ping() {},
  get: (target, name) => target[name],
  call: (target, self, ...args) => Reflect.apply(target, self, args),
  invoke(target, name, ...args) {
    const method = target[name]
    if (typeof method !== 'function') throw new TypeError(`${name} is not a function`)
    return Reflect.apply(method, target, args)
  },
  resolve: (id, value) => values.promised(id).resolve(value),
  reject: (id, error) => values.promised(id).reject(error),
  abort: (id, reason) => values.controller(id).abort(reason),
}

/** @param {object} message */
function send(message) {
  channel.postMessage(JSON.stringify(message), [])
}

/** @param {Request} request */
function replyTo({ id, operation, args }) {
  const outcome = values.outcomeOf(() => operations[operation](...args.map((arg) => values.decode(arg))))
  return { kind: 'reply', id, ...outcome }
}

function receiveBlocking() {
  for (;;) {
    const seen = Atomics.load(arrivals, 0)
    const received = receiveMessageOnPort(channel)
    if (received) return JSON.parse(received.message)
    Atomics.wait(arrivals, 0, seen)
  }
}

/**
 * @param {number} target
 * @param {unknown[]} args
 */
function callPython(target, args) {
  const id = ++lastCallback
  send({ kind: 'callback', id, target, args: args.map((arg) => values.encode(arg)) })
  for (;;) {
    const message = receiveBlocking()
    if (message.within !== id) {
      // A JavaScript function runs to its end undisturbed, so other threads wait their turn.
      waiting.push(message)
      setImmediate(serveNext)
    } else if (message.operation) send(replyTo(message))
    else if ('error' in message) throw values.decode(message.error)
    else return values.decode(message.value)
  }
}

function serveNext() {
  const request = waiting.shift()
  // Sent once the microtasks have run, or their callbacks would race with the caller's next line.
  if (request) setImmediate(send, replyTo(request))
}

/**
 * @param {{port: number, secret: string}} address
 * @param {Values['originOf']} originOf
 * @param {typeof operations} more
 */
export function serve(address, originOf, more) {
  values.originOf = originOf
  Object.assign(operations, more)
  const workerData = { ...address, channel: farEnd, arrivals }
  new Worker(new URL('socket.mjs', import.meta.url), { workerData, transferList: [farEnd], execArgv: [] }).unref()
  channel.on('message', (line) => {
    waiting.push(JSON.parse(line))
    serveNext()
  })
}
