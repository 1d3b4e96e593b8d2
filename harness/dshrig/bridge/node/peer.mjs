// Serves Python's requests, and calls Python back as if it were a synchronous function.
import { MessageChannel, Worker, receiveMessageOnPort } from 'node:worker_threads'
import { Values } from './values.mjs'

/**
 * @typedef {{id: number, operation: string, args: unknown[], within: number | null, isTold?: boolean}} Request
 * @typedef {Record<string, (...args: any[]) => unknown>} Operations
 * @typedef {{port: number, secret: string}} Address
 */

// The longest that one callback may hold a host that has work of its own.
const GUEST_CALLBACK_MS = 30_000

export class Peer {
  values = new Values((target, args) => this.#callPython(target, args), (message) => this.#send(message))
  #arrivals = new Int32Array(new SharedArrayBuffer(4))
  /** @type {Request[]} */
  #waiting = []
  #lastCallback = 0
  /** @type {Error | undefined} */
  #loss
  #channel
  #worker
  #onLoss
  /** @type {Operations} */
  #operations = {
    ping() {},
    get: (target, name) => target[name],
    call: (target, self, ...args) => Reflect.apply(target, self, args),
    invoke(target, name, ...args) {
      const method = target[name]
      if (typeof method !== 'function') throw new TypeError(`${name} is not a function`)
      return Reflect.apply(method, target, args)
    },
    resolve: (id, value) => this.values.promised(id, -1).resolve(value),
    reject: (id, error) => this.values.promised(id, -1).reject(error),
    release: (counts) => this.values.lent.release(counts),
    abort: (id, reason) => this.values.controller(id).abort(reason),
  }

  /**
   * @param {Address} address
   * @param {Operations} more
   * @param {(loss: Error) => void} [onLoss] Makes Python a guest. Otherwise it owns the host, which ends with it.
   */
  constructor({ port, secret }, more, onLoss) {
    Object.assign(this.#operations, more)
    this.#onLoss = onLoss
    const { port1, port2: channel } = new MessageChannel()
    const workerData = { port, secret, channel, arrivals: this.#arrivals, isGuest: Boolean(onLoss) }
    this.#worker = new Worker(new URL('socket.mjs', import.meta.url), { workerData, transferList: [channel], execArgv: [] })
    this.#worker.on('error', (error) => this.close(`lost its connection (${error})`)).unref()
    this.#channel = port1.on('message', (line) => {
      if (line === null) return void this.close('has ended')
      this.#waiting.push(JSON.parse(line))
      this.#serveNext()
    })
  }

  /**
   * Fails all that waits for Python, and all that calls it from here on. The first cause is the one that counts.
   * @param {string} whatHappened
   */
  close(whatHappened) {
    if (this.#loss) return this.#loss
    const loss = (this.#loss = new Error(`dshrig's Python process ${whatHappened}`))
    this.#channel.close()
    void this.#worker.terminate()
    this.values.abandon(loss)
    this.#onLoss?.(loss)
    return loss
  }

  /** @param {object | undefined} message */
  #send(message) {
    if (message) this.#channel.postMessage(JSON.stringify(message), [])
  }

  /** @param {Request} request */
  #replyTo({ id, operation, args, isTold }) {
    const { values } = this
    const outcome = values.outcomeOf(() => this.#operations[operation](...args.map((arg) => values.decode(arg))))
    return isTold ? undefined : { kind: 'reply', id, ...outcome }
  }

  #receiveBlocking() {
    while (!this.#loss) {
      const seen = Atomics.load(this.#arrivals, 0)
      const received = receiveMessageOnPort(this.#channel)
      if (received?.message) return JSON.parse(received.message)
      if (received) this.close('has ended')
      else if (Atomics.wait(this.#arrivals, 0, seen, this.#onLoss ? GUEST_CALLBACK_MS : Infinity) === 'timed-out') {
        this.close(`gave no answer for ${GUEST_CALLBACK_MS / 1000} s`)
      }
    }
    throw this.#loss
  }

  /**
   * @param {number} target
   * @param {unknown[]} args
   */
  #callPython(target, args) {
    const id = ++this.#lastCallback
    this.#send({ kind: 'callback', id, target, args: args.map((arg) => this.values.encode(arg)) })
    for (;;) {
      const message = this.#receiveBlocking()
      if (message.within !== id) {
        // A JavaScript function runs to its end undisturbed, so other threads wait their turn.
        this.#waiting.push(message)
        setImmediate(() => this.#serveNext())
      } else if (message.operation) this.#send(this.#replyTo(message))
      else if ('error' in message) throw this.values.decode(message.error)
      else return this.values.decode(message.value)
    }
  }

  #serveNext() {
    const request = this.#waiting.shift()
    // Sent once the microtasks have run, or their callbacks would race with the caller's next line.
    if (request) setImmediate((reply) => this.#send(reply), this.#replyTo(request))
  }
}
