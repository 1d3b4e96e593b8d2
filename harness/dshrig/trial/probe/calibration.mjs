// A stage for the empty host. The probe reads small plugins of its own, whose fate is known, so that a touch
// which has gone blind shows here and not as a plugin that passes.
import { once } from 'node:events'
import { get } from 'node:http'
import {
  Unreadable, aroundEffect, aroundListen, entryUrl, errorOf, executeTool, fibersOf, followDisposers, need,
  onDispatch, onFiber, onService, onStateChange, onWaterfall, servicesOf, stateOf, toolSchemas, transitionOf, waitingFor,
} from '../../internals.mjs'
import { describeContributions } from './contributions.mjs'
import { logs } from './logs.mjs'
import { faultOf } from './origins.mjs'
import { until } from './spy.mjs'
import { describeRows, importsSeen } from './tree.mjs'

const NAME = 'dshrig_calibration'
const SETTLE_MS = 5000
const REFUSED = [401, 403]

/** @param {string} kind */
const isRegistered = (kind) => describeContributions().some((added) => added.kind === kind && added.name === NAME)

/**
 * @param {any} root
 * @param {(ctx: any) => void} apply
 * @param {string[]} inject
 */
async function mounted(root, apply, inject = []) {
  const { fiber } = root.plugin({ inject, apply }).ctx
  await fiber.await().catch(() => {})
  return fiber
}

/** @param {any} root */
async function readFailures(root) {
  const error = new Error(NAME)
  const failed = await mounted(root, () => {
    throw error
  })
  need(stateOf(failed) === 'failed' && errorOf(failed) === error, 'why a plugin fails')
  const waiting = await mounted(root, () => {}, [NAME, 'loader'])
  need(waitingFor(waiting).join() === NAME, 'what a plugin waits for')
  await Promise.all([failed.dispose(), waiting.dispose()])
}

/** @param {any} root */
async function readLife(root) {
  const unheard = new Set(['new fibers', 'changes of state', 'new services', 'events', 'waterfalls', 'listeners', 'effects', 'starts under way', 'disposers'])
  const hear = (/** @type {string} */ what) => () => void unheard.delete(what)
  onFiber(root, hear('new fibers'))
  onStateChange(root, hear('changes of state'))
  onService(root, hear('new services'))
  onDispatch(root, hear('events'))
  onWaterfall(root, hear('waterfalls'))
  aroundListen(root, (proceed, [event]) => (event === NAME && unheard.delete('listeners'), proceed()))
  aroundEffect(root, (proceed) => (unheard.delete('effects'), proceed()))
  const fiber = await mounted(root, async (ctx) => {
    ctx.provide(NAME, {})
    ctx.on(NAME, () => {})
    ctx.emit(NAME)
    ctx.waterfall(NAME, () => {})
    ctx.logger.warn(NAME)
    if (transitionOf(ctx.fiber) && stateOf(ctx.fiber) === 'loading') unheard.delete('starts under way')
  })
  need(stateOf(fiber) === 'active' && fibersOf(root).includes(fiber), 'a plugin that has started')
  need(isRegistered('service') && servicesOf(root).some((one) => one.name === NAME && one.fiber === fiber), "a plugin's services")
  need(logs.some(({ level, message }) => level === 'warn' && message === NAME), "a plugin's warnings")
  followDisposers(fiber, (dispose) => (unheard.delete('disposers'), dispose))
  await fiber.dispose()
  await until(() => !isRegistered('service'), SETTLE_MS)
  need(!isRegistered('service'), 'when a plugin has stopped')
  need(unheard.size === 0, [...unheard].join(', '))
}

/** @param {any} root */
async function readTools(root) {
  const tools = root.get('tools')
  const fiber = await mounted(root, (ctx) => void ctx.tools.register({
    name: NAME,
    description: NAME,
    parameters: { type: 'object', properties: { text: { type: 'string' } } },
    output: { schema: { type: 'string' }, render: () => [] },
    execute: async (/** @type {{ text: string }} */ { text }) => text,
  }), ['tools'])
  need(isRegistered('tool') && toolSchemas(tools).some(({ name }) => name === NAME), "a plugin's tools")
  const result = await executeTool(tools, { callId: NAME, name: NAME, arguments: { text: NAME }, signal: new AbortController().signal })
  need(result.value === NAME, 'a way to call a tool')
  await fiber.dispose()
}

/** @param {any} root */
async function signIn(root) {
  const [response] = await once(get(entryUrl(root, `http://127.0.0.1:${root.get('webServer').port}`), { agent: false }), 'response')
  response.destroy()
  need(!REFUSED.includes(response.statusCode), 'a way to sign in to the web UI')
}

/** @param {any} root */
export async function run(root) {
  const hostsLogs = logs.length
  try {
    await readFailures(root)
    await readLife(root)
    const rows = describeRows(root.get('loader'))
    need(importsSeen() && rows.some(({ state }) => state === 'active'), "the loader's rows")
    // The rest takes services, whose absence from a host that has not started whole is that host's own fault.
    if (!root.get('tools') || rows.some(({ state }) => state === 'failed' || state === 'pending')) return {}
    need(describeContributions().some((added) => added.rows.length > 0), 'which row has registered what')
    await readTools(root)
    if (root.get('webServer')) await signIn(root)
    return {}
  } catch (error) {
    throw error instanceof Unreadable ? error : new Unreadable(faultOf(error).message)
  } finally {
    logs.length = hostsLogs
  }
}
