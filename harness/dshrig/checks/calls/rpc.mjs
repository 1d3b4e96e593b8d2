// The two ways in which a page calls a plugin's host half: a channel of its own, and a service's remote methods.
import { onRpcChannel, remoteMethods } from '../../internals.mjs'
import { describeContributions } from '../../trial/probe/contributions.mjs'
import { follow } from '../../trial/probe/listeners.mjs'
import { faultOf } from '../../trial/probe/origins.mjs'
import { argumentsFor } from './arguments.mjs'
import { watchedInput } from './asked.mjs'
import { MAX_TRIES, inputFor, isLast, request, sourceOf } from './routes.mjs'
import { isExcluded } from './waivers.mjs'

export const METHODS_PATH = '/api'
const MAX_ENDPOINTS = 24
// A channel declares no endpoints, so they are the words that its code compares, or the keys of its table.
const COMPARED = /(?:\bcase|[=!]==?)\s*["'`]([\w./-]+)["'`]/g
const TABLED = /^\s*(?:async\s+)?["']?([\w./-]+)["']?(?::\s*(?:async\s*)?\(.*=>|\([^()]*\)\s*\{$)/gm
const NO_ENDPOINT = /^(string|number|boolean|object|function|undefined|if|for|while|switch|catch|constructor)$/

/** @type {Map<string, Function>} By the name of the route that the host makes for it. */
export const channels = new Map()
/** @type {{ missed?: Set<string>, thrown?: import('./attempt.mjs').Fault } | undefined} */
let current

/** @param {any} connection */
export function watchChannels(connection) {
  onRpcChannel(connection, (channel, handler) => {
    channels.set(`${channel}*`, handler)
    return (/** @type {string} */ endpoint, /** @type {any} */ payload, /** @type {unknown[]} */ ...rest) => {
      const call = current
      if (!call) return handler(endpoint, payload, ...rest)
      return follow(() => handler(endpoint, call.missed ? watchedInput(payload, call.missed) : payload, ...rest), () => {}, (error) => (call.thrown = faultOf(error)))
    }
  })
}

const wordsIn = (/** @type {string} */ code) => [COMPARED, TABLED].flatMap((pattern) => [...code.matchAll(pattern)].map(([, word]) => word)).filter((word) => !NO_ENDPOINT.test(word))

/** @param {import('./attempt.mjs').Surface} channel */
function endpointsOf(channel) {
  const own = wordsIn(String(channels.get(channel.name)))
  return [...new Set(own.length > 0 ? own : wordsIn(sourceOf(channel)))].slice(0, MAX_ENDPOINTS)
}

/**
 * @param {any} root
 * @param {string} path
 * @param {string} method
 * @param {object} payload
 * @param {Set<string>} [missed] Receives what a channel's handler looked for in vain.
 * @returns {Promise<import('./attempt.mjs').Result>}
 */
async function callOver(root, path, method, payload, missed) {
  /** @type {NonNullable<typeof current>} */
  const call = (current = { missed })
  const result = await request(root, { route: `${path}/${method}`, method: 'POST', body: { type: 'client-request', rpcId: 'dshrig', method, payload } })
  current = undefined
  if (call.thrown) return { ...result, outcome: 'failed', error: call.thrown }
  const isRefused = result.outcome === 'worked' && result.value?.result?.ok !== true
  return isRefused ? { ...result, outcome: 'declined', text: String(result.value?.result?.error?.message) } : result
}

/**
 * @param {any} root
 * @param {string} path
 * @param {string} method
 */
async function* callsTo(root, path, method) {
  const missed = new Set()
  for (let tries = 0, known = -1; tries < MAX_TRIES && known < missed.size; tries += 1) {
    known = missed.size
    const result = await callOver(root, path, method, inputFor(missed))
    yield result
    if (isLast(result)) return
    await callOver(root, path, method, inputFor(missed), missed)
  }
}

/** @type {import('./attempt.mjs').Driver} */
export async function* useChannels(root, surfaces) {
  for (const surface of surfaces) {
    const path = surface.name.slice(0, -1)
    let hasWorked = false
    // Some repeat the channel's name before each endpoint.
    for (const prefix of ['', `${path.slice(1)}/`]) {
      if (hasWorked) break
      for (const endpoint of endpointsOf(surface)) {
        const isLeftOut = [endpoint, `${path}/${endpoint}`].some(isExcluded)
        for await (const result of isLeftOut ? [{ outcome: 'excluded' }] : callsTo(root, path, prefix + endpoint)) {
          hasWorked ||= result.outcome === 'worked'
          yield [surface, result]
        }
      }
    }
  }
}

/**
 * @param {any} root
 * @returns {import('./attempt.mjs').Surface[]} Each has the origin of its service.
 */
export function remoteMethodsOf(root) {
  const services = describeContributions().filter(({ kind }) => kind === 'service')
  return remoteMethods(root).flatMap(({ service, endpoint, schema }) =>
    services.filter(({ name }) => name === service).map(({ rows, frames }) => ({ kind: 'rpc method', name: endpoint, rows, frames, schema })))
}

/** @type {import('./attempt.mjs').Driver} */
export async function* useRemoteMethods(root, methods) {
  for (const surface of methods) {
    for (const args of argumentsFor(surface.schema)) {
      const result = await callOver(root, METHODS_PATH, surface.name, { args })
      yield [surface, result]
      if (result.outcome === 'slow') break
    }
  }
}
