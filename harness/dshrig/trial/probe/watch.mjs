// Follows one boot to its end, whichever way it ends, and sends what was there at that moment.
import { enableCompileCache, flushCompileCache } from 'node:module'
import { setTimeout as sleep } from 'node:timers/promises'
import { pathToFileURL } from 'node:url'
import { Worker } from 'node:worker_threads'
import { isLoading, onEntry, onFirstPlugin, readiness, replaceShutdown, rootOf } from '../../internals.mjs'
import { guardStacks } from '../floor/stacks.mjs'
import { describeCompany, noteBlinded, watchCompany } from './company.mjs'
import { describeContributions, watchContributions } from './contributions.mjs'
import { GRACE_MS, describeTimers, lateWorkRemains, watchLateWork } from './late-work.mjs'
import { keepAlive } from './lifetime.mjs'
import { watchListeners } from './listeners.mjs'
import { logs, watchLogs } from './logs.mjs'
import { callers, faultOf, noteUnreadable, unreadable } from './origins.mjs'
import { send, settings } from './settings.mjs'
import { during, isCutShort, preloadStages, prepareStages, results, runStages } from './stages.mjs'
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
  if (how === 'stalled' && !loader) noteUnreadable('it does not find the loader')
  try {
    loaded ??= describeTree()
  } catch (error) {
    noteUnreadable(keepCrash(error).message)
  }
  send({
    type: 'Observation',
    ending: how,
    ended_by: { frames: endedBy },
    crashes,
    ...loaded,
    ...describeCompany(),
    logs,
    timers_at_last_stage: timersAtLastStage,
    stages: results,
    during,
    is_cut_short: isCutShort,
    unreadable,
  })
  if (settings.compileCache?.fills) flushCompileCache()
  // No exit handler may delay the end or change what was just sent.
  kill(process.pid, 'SIGKILL')
}

/**
 * The host never gets to see the error, so that it is not mistaken for the host's own.
 * @param {any} error
 */
function giveUp(error) {
  noteUnreadable(keepCrash(error).message)
  finish('aborted')
}

/** @param {() => boolean} isUp Whether the host has done its part of starting. */
async function finishWhenQuiet(isUp) {
  let upSince = performance.now()
  for (let quietTurns = 0; quietTurns < QUIET_TURNS; ) {
    await sleep(TURN_MS)
    const isStarting = isLoading(loader) || !isUp()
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
  replaceShutdown(root, () => {
    if (ending === 'ready') endedBy = callers()
    ending = 'aborted'
    return finishWhenQuiet(() => true).catch(giveUp)
  })
  onEntry(root, (owner) => {
    if (loader) return
    loader = owner
    let isReady = false
    readiness(root).then(() => (isReady = true), giveUp)
    finishWhenQuiet(() => isReady).catch(giveUp)
  })
}

/** @param {unknown} error */
function keepCrash(error) {
  const fault = faultOf(error)
  if (crashes.length < MAX_CRASHES) crashes.push(fault)
  return fault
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
    const allowed = during ? settings.stallMs * STALLS_PER_STAGE : settings.stallMs + (isLoading(loader) ? 0 : GRACE_MS)
    if (stillMs > allowed) finish('stalled')
  }, HEARTBEAT_MS).unref()
}

/** @param {any} ctx */
function watchHost(ctx) {
  try {
    root = rootOf(ctx)
    watchTree(root, () => (stillMs = 0))
    watchContributions(root)
    watchLogs(root)
    watchEnding()
    if (settings.endsByItself) keepAlive(root)
    watchListeners(root)
    prepareStages(root)
    watchCompany(root)
  } catch (error) {
    giveUp(error)
  }
}

if (settings.compileCache) enableCompileCache(settings.compileCache.folder)
guardStacks(noteBlinded)
await preloadStages()
watchProcess()
watchForStalls()
watchLateWork()

const cordis = await import(pathToFileURL(settings.cordis).href)
try {
  onFirstPlugin(cordis, watchHost)
} catch (error) {
  giveUp(error)
}
