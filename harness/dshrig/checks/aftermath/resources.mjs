// The timers, ports, processes and the like that plugin code starts, and which of them outlive it.
import { createHook } from 'node:async_hooks'
import { ChildProcess } from 'node:child_process'
import dgram from 'node:dgram'
import net from 'node:net'
import { basename } from 'node:path'
import { stackHere } from '../../trial/floor/stacks.mjs'
import { noteUnattributed } from '../../trial/probe/company.mjs'
import { causingTimer, spentTimers } from '../../trial/probe/late-work.mjs'
import { directCallers, whoCalls } from '../../trial/probe/origins.mjs'
import { spy, until } from '../../trial/probe/spy.mjs'

/**
 * @typedef {object} Resource
 * @property {string} kind
 * @property {string} detail
 * @property {import('../../trial/probe/origins.mjs').Frame[]} frames
 * @property {object} [timer]
 * @property {() => boolean} isAlive
 * @property {() => boolean} [isSpent]
 * @property {boolean} [mayEnd] Whether it takes a while to end, or may end by itself.
 */

// A one-shot timer up to this long delays an exit no more than the host itself allows.
const SHORT_TIMER_MS = 5000
// One up to this long is watched firing, to see whether it sets itself again.
const LOOP_TIMER_MS = 1000
const LOOP_ROUNDS = 3
const ENDING_MS = 3000
const MAX_KEPT = 5000

/** @type {Resource[]} */
let resources = []
/** @type {Map<string, { timer: any, frames: Resource['frames'], count: number }>} The latest at each place. */
const quickTimers = new Map()

/** @type {(() => boolean)[]} Whether each thing is alive that neither the host nor a known plugin has started. */
let ownerless = []

/** @param {Omit<Resource, 'frames'>} resource */
function keep(resource, stack = stackHere()) {
  if (resources.length >= MAX_KEPT) resources = resources.filter(({ isAlive }) => isAlive()).slice(-MAX_KEPT / 2)
  if (ownerless.length >= MAX_KEPT) ownerless = ownerless.filter((isAlive) => isAlive()).slice(-MAX_KEPT / 2)
  const who = whoCalls(stack)
  if (who === 'plugin') resources.push({ ...resource, frames: directCallers(stack), timer: causingTimer.getStore() })
  // Node opens connections and sets deadlines by itself, for the host as well.
  else if (who === 'stranger' || (who === 'nobody' && resource.kind === 'interval')) ownerless.push(resource.isAlive)
}

/** @param {any} timer */
const isPending = (timer) => !timer['_destroyed'] && timer.hasRef()

/** @param {any} timer */
function watchTimer(timer) {
  const delay = timer['_idleTimeout']
  if (timer['_repeat'] || delay > SHORT_TIMER_MS) {
    keep({ kind: timer['_repeat'] ? 'interval' : 'timer', detail: `${delay} ms`, isAlive: () => isPending(timer), isSpent: () => spentTimers.has(timer) })
  } else if (delay <= LOOP_TIMER_MS) {
    const frames = directCallers()
    if (frames.length === 0) return
    const place = JSON.stringify(frames[0])
    quickTimers.set(place, { timer, frames, count: (quickTimers.get(place)?.count ?? 0) + 1 })
  }
}

/** @param {any} handle Node's own, which knows whether it is open and keeps the process alive. */
function watchWatcher(handle) {
  keep({ kind: 'watcher', detail: '', isAlive: () => handle.hasRef() })
}

/** @param {any} handle */
function watchWorker(handle) {
  const stack = stackHere()
  if (whoCalls(stack) === 'host') return
  // Node announces the worker itself a tick later, and only that knows when its thread has stopped.
  process.on('worker', function match(worker) {
    if (worker.threadId !== handle.threadId) return
    process.off('worker', match)
    keep({ kind: 'worker', detail: '', isAlive: () => worker.threadId !== -1 && handle.hasRef(), mayEnd: true }, stack)
  })
}

export function watchResources() {
  const callbacks = {
    init(/** @type {number} */ _id, /** @type {string} */ type, /** @type {number} */ _trigger, /** @type {object} */ resource) {
      if (type === 'Timeout') watchTimer(resource)
      else if (type === 'FSEVENTWRAP' || type === 'STATWATCHER') watchWatcher(resource)
      else if (type === 'WORKER') watchWorker(resource)
    },
    trackPromises: false,
  }
  createHook(callbacks).enable()
  // A socket gets its handle only after a name lookup, when the caller has left the stack.
  spy(net.Server.prototype, 'listen', (server) => keep({ kind: 'port', detail: '', isAlive: () => server.listening }))
  spy(dgram.Socket.prototype, 'bind', (socket) => {
    let isOpen = true
    socket.once('close', () => (isOpen = false))
    keep({ kind: 'port', detail: 'UDP', isAlive: () => isOpen, mayEnd: true })
  })
  spy(net.Socket.prototype, 'connect', (socket) => {
    const isAlive = () => !socket.destroyed && !socket.connecting && Boolean(socket['_handle']?.hasRef?.())
    keep({ kind: 'connection', detail: '', isAlive, mayEnd: true })
  })
  spy(ChildProcess.prototype, 'spawn', (child, [{ file }]) => {
    const isAlive = () => child.pid !== undefined && child.exitCode === null && child.signalCode === null
    keep({ kind: 'process', detail: basename(file), isAlive, mayEnd: true })
  })
}

/** A timer that sets itself again and again is an interval by another name. */
async function findLoops() {
  const before = new Map([...quickTimers].map(([place, { count }]) => [place, count]))
  const rounds = (/** @type {string} */ place) => (quickTimers.get(place)?.count ?? 0) - (before.get(place) ?? 0)
  const running = () => [...quickTimers].filter(([, { timer }]) => isPending(timer))
  await until(() => running().every(([place]) => rounds(place) >= LOOP_ROUNDS), LOOP_TIMER_MS * (LOOP_ROUNDS + 1))
  return running()
    .filter(([place]) => rounds(place) >= LOOP_ROUNDS)
    .map(([, { frames }]) => ({ kind: 'interval', detail: 'a timer that sets itself again', frames, fate: 'left' }))
}

/** Call before the disposal. The function that it returns tells each thing's fate afterwards. */
export function takeStock() {
  const aliveBefore = new Set(resources.filter(({ isAlive }) => isAlive()))
  return async () => {
    const isSettled = () => !resources.some(({ isAlive, mayEnd }) => mayEnd && isAlive())
    const [loops] = await Promise.all([findLoops(), until(isSettled, ENDING_MS)])
    noteUnattributed(ownerless.filter((isAlive) => isAlive()).length)
    const fates = resources.map((resource) => {
      const { kind, detail, frames, timer, isAlive } = resource
      return { kind, detail, frames, timer, is_spent: resource.isSpent?.(), fate: isAlive() ? 'left' : aliveBefore.has(resource) ? 'released' : 'ended' }
    })
    return [...new Map([...fates, ...loops].map((one) => [JSON.stringify([one.kind, one.frames, one.fate]), one])).values()]
  }
}
