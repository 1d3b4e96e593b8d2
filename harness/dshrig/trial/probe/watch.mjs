// Follows one boot to its end, whichever way it ends, and sends what was there at that moment.
import { setTimeout as sleep } from 'node:timers/promises'
import { pathToFileURL } from 'node:url'
import { Worker } from 'node:worker_threads'
import { describeContributions, watchContributions } from './contributions.mjs'
import { GRACE_MS, describeTimers, lateWorkRemains, watchLateWork } from './late-work.mjs'
import { logs, watchLogs } from './logs.mjs'
import { callers, faultOf } from './origins.mjs'
import { send, settings } from './settings.mjs'
import { during, prepareStages, results, runStages } from './stages.mjs'
import { describeFibers, describeRows, pluginFibersLoading, watchTree } from './tree.mjs'

const TURN_MS = 5
// Work that hops between the thread pool and the event loop is invisible for an instant between hops.
const QUIET_TURNS = 3
const HEARTBEAT_MS = 200
const MAX_CRASHES = 20
const STALLS_PER_STAGE = 6

/** @type {any} */
let root
/** @type {any} */
let loader
let ending = 'ready'
/** @type {import('./origins.mjs').Frame[]} */
let endedBy = []
/** @type {import('./origins.mjs').Fault[]} */
const crashes = []
let stillMs = 0
/** @type {object | undefined} What was there when the host had started, before any stage changed it. */
let loaded
/** @type {object[]} */
let timersAtLastStage = []
const kill = process.kill.bind(process)

function describeTree() {
  return { rows: describeRows(loader), fibers: describeFibers(), contributions: describeContributions(), timers: describeTimers() }
}

/** @param {string} how */
function finish(how) {
  send({
    type: 'Observation',
    ending: how,
    ended_by: { frames: endedBy },
    crashes,
    ...(loaded ?? describeTree()),
    logs,
    timers_at_last_stage: timersAtLastStage,
    stages: results,
    during,
  })
  // No exit handler may delay the end or change what was just sent.
  kill(process.pid, 'SIGKILL')
}

function isLoading() {
  return loader?.getTasks().length > 0
}

/** @param {() => boolean} isUp Whether the host has done its part of starting. */
async function finishWhenQuiet(isUp) {
  let upSince = performance.now()
  for (let quietTurns = 0; quietTurns < QUIET_TURNS; ) {
    await sleep(TURN_MS)
    const isStarting = isLoading() || !isUp()
    if (isStarting) upSince = performance.now()
    const isBusy = performance.now() - upSince < GRACE_MS && (lateWorkRemains() || pluginFibersLoading())
    quietTurns = isStarting || isBusy ? 0 : quietTurns + 1
  }
  if (ending === 'ready') {
    loaded = describeTree()
    await runStages(root, () => {
      stillMs = 0
      timersAtLastStage = describeTimers()
    })
  }
  finish(ending)
}

function watchEnding() {
  // A failed boot disposes the root first, which would leave an empty tree to look at.
  root.fiber.dispose = () => {
    if (ending === 'ready') endedBy = callers()
    ending = 'aborted'
    return finishWhenQuiet(() => true)
  }
  root.on('loader/entry-init', (/** @type {any} */ entry) => {
    if (loader) return
    loader = entry.loader
    // Older hosts give no sign of readiness but a loader with nothing left to do.
    const readiness = root.get('appReady')
    let isReady = !readiness
    readiness?.onReady(() => (isReady = true))
    void finishWhenQuiet(() => isReady)
  }, { global: true })
}

/** @param {unknown} error */
function keepCrash(error) {
  if (crashes.length < MAX_CRASHES) crashes.push(faultOf(error))
}

function watchProcess() {
  process.on('uncaughtExceptionMonitor', keepCrash)
  // A listener of ours would stop Node from treating the rejection as fatal.
  const emit = /** @type {(...args: any[]) => any} */ (process.emit)
  process.emit = /** @type {any} */ ((/** @type {any[]} */ ...args) => {
    if (args[0] === 'unhandledRejection') keepCrash(args[1])
    return emit.apply(process, args)
  })
  process.on('exit', () => {
    if (ending === 'ready') endedBy = callers()
    finish('exited')
  })
}

function watchForStalls() {
  const heartbeat = new Int32Array(new SharedArrayBuffer(4))
  const workerData = { heartbeat, stallMs: settings.stallMs, events: settings.events }
  new Worker(new URL('watchdog.mjs', import.meta.url), { workerData, execArgv: [] }).unref()
  // Counted in beats, not read from a clock, so that a loaded machine gets more time and not less.
  setInterval(() => {
    Atomics.notify(heartbeat, 0)
    stillMs += HEARTBEAT_MS
    // A stage has deadlines of its own, and can say more than that it stood still.
    const allowed = during ? settings.stallMs * STALLS_PER_STAGE : settings.stallMs + (isLoading() ? 0 : GRACE_MS)
    if (stillMs > allowed) finish('stalled')
  }, HEARTBEAT_MS).unref()
}

watchProcess()
watchForStalls()
watchLateWork()

// The host keeps its root context to itself, until it mounts its first plugin there.
const { RegistryService } = await import(pathToFileURL(settings.cordis).href)
const { plugin } = RegistryService.prototype
RegistryService.prototype.plugin = function (/** @type {unknown[]} */ ...args) {
  RegistryService.prototype.plugin = plugin
  root = this.ctx.root
  watchTree(root, () => (stillMs = 0))
  watchContributions(root)
  watchLogs(root)
  watchEnding()
  prepareStages(root)
  return plugin.apply(this, args)
}
