// Holds the connection on a thread of its own, so that messages arrive while the host's thread is blocked.
import { connect } from 'node:net'
import { createInterface } from 'node:readline'
import { workerData } from 'node:worker_threads'

const { port, secret, channel, arrivals, isGuest } = workerData
const socket = connect({ host: '127.0.0.1', port, noDelay: true })
socket.write(`${secret}\n`)
channel.on('message', (/** @type {string} */ line) => socket.write(`${line}\n`))

/** @param {string | null} line Null is the end. */
function deliver(line) {
  channel.postMessage(line, [])
  Atomics.add(arrivals, 0, 1)
  Atomics.notify(arrivals, 0)
}

// Without the Python that owns it, nobody is left to end the host.
const end = () => (isGuest ? deliver(null) : process.kill(process.pid, 'SIGKILL'))
socket.on('close', end)
createInterface({ input: socket }).on('error', end).on('line', deliver)
