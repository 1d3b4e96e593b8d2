// Each route. Below a prefix, the paths that the plugin's source spells out.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { routeFor } from '../../internals.mjs'
import { settings } from '../../trial/probe/settings.mjs'
import { callRoute, kindOf, pathOf } from '../scenarios/routes.mjs'
import { textFor } from './arguments.mjs'
import { missedIn } from './asked.mjs'
import { answeredWith, attempt } from './attempt.mjs'
import { withOurConversation } from './conversations.mjs'
import { waiverOf } from './waivers.mjs'

const MAX_PATHS = 24
// A handler may stop at each missing field in turn.
export const MAX_TRIES = 4
const WANTS_ANOTHER_METHOD = 405
export const HANDSHAKE = { connection: 'Upgrade', upgrade: 'websocket', 'sec-websocket-version': '13', 'sec-websocket-key': btoa('dshrig-handshake') }
const ADDRESS = /https?:\/\/[\w.[\]:-]{1,255}:\d+[\w/?#=&%-]*/g

/** @type {Set<string>} Those with a port that the routes' answers have spelled out. */
export const addressesGiven = new Set()

/** @param {import('./attempt.mjs').Surface} surface */
export const sourceOf = ({ frames }) => (frames.length > 0 ? readFileSync(join(settings.profile, frames[0].path), 'utf8') : '')

/** @param {import('./attempt.mjs').Surface} route */
export function pathsOf(route) {
  if (!route.name.endsWith('*')) return [route.name]
  const prefix = route.name.slice(0, -1).replace(/\/$/, '')
  const spelled = [...sourceOf(route).matchAll(/["'`}](\/[\w./-]*\w)["'`]/g)].map(([, path]) => path)
  const below = spelled.filter((path) => path.startsWith(`${prefix}/`))
  return [...new Set([prefix || '/', ...(below.length > 0 ? below : spelled.filter((path) => path !== prefix).map((path) => prefix + path))])].slice(0, MAX_PATHS)
}

/** @param {import('./attempt.mjs').Result} result Made-up values for what it can do without might spoil its settings. */
export const isLast = ({ outcome }) => outcome !== 'declined' && outcome !== 'failed'

/** @param {Iterable<string>} names */
export const inputFor = (names) => Object.fromEntries([...names].map((name) => [name, textFor(name)]))

/**
 * @param {any} root
 * @param {{ route: string, method: string, body?: object, headers?: object }} given
 * @returns {Promise<import('./attempt.mjs').Result & { status?: number, value?: any }>}
 */
export async function request(root, given) {
  const waiver = waiverOf(kindOf(given.headers), pathOf(given.route).pathname)
  if (waiver) return { outcome: waiver, given }
  /** @type {any} */
  let answer = {}
  const { route, body = null } = await withOurConversation(root, given)
  const result = await attempt(root, async (signal) => {
    answer = await callRoute(root, /** @type {any} */ ({ target: route, method: given.method, headers: given.headers ?? {}, body }), signal)
    for (const address of answer.text?.match(ADDRESS) ?? []) addressesGiven.add(address)
    const outcome = answer.error || answer.status >= 500 ? 'failed' : answer.status >= 400 && 'declined'
    return { ...(outcome ? { outcome } : answeredWith(answer.value)), error: answer.error, text: `${answer.status >= 400 ? `status ${answer.status}: ` : ''}${answer.text ?? ''}` }
  })
  return { ...result, given, status: answer.status, value: answer.value }
}

/**
 * @param {any} root
 * @param {string} path
 * @param {string} method
 */
async function* requestsTo(root, path, method) {
  const [query, fields] = [new Set(), new Set()]
  for (let tries = 0, known = -1; tries < MAX_TRIES && known < query.size + fields.size; tries += 1) {
    known = query.size + fields.size
    const body = method === 'GET' ? undefined : inputFor(fields)
    const route = query.size > 0 ? `${path}?${new URLSearchParams(inputFor(query))}` : path
    const send = () => request(root, { route, method, body })
    const result = await send()
    yield result
    if (isLast(result) || result.status === WANTS_ANOTHER_METHOD) return
    const missed = await missedIn(body && JSON.stringify(await withOurConversation(root, body)), send)
    for (const name of missed.query) query.add(name)
    for (const name of missed.body) fields.add(name)
  }
}

/** @type {import('./attempt.mjs').Driver} */
export async function* useRoutes(root, routes) {
  for (const surface of routes) {
    // Another registration may have a path below its prefix.
    const isOwn = (/** @type {string} */ path) => !surface.name.endsWith('*') || routeFor(root.get('webServer'), path, false)?.kind !== 'exact'
    for (const path of pathsOf(surface).filter(isOwn)) {
      // One handler often reads on GET and writes on POST.
      for (const method of ['GET', 'POST', 'PUT']) {
        let status = 0
        for await (const result of requestsTo(root, path, method)) {
          status = result.status ?? 0
          yield [surface, result]
        }
        if (!status || (method !== 'GET' && status !== WANTS_ANOTHER_METHOD)) break
      }
    }
  }
}

/** @type {import('./attempt.mjs').Driver} */
export async function* useSockets(root, sockets) {
  for (const socket of sockets) yield [socket, await request(root, { route: socket.name, method: 'GET', headers: HANDSHAKE })]
}
