// The stored form of a conversation, to be carried to another boot.
import { existsSync, readFileSync, readdirSync } from 'node:fs'
import { dirname, join, relative, sep } from 'node:path'
import { fileOfSession } from '../../internals.mjs'
import { actingFrames } from '../../trial/probe/listeners.mjs'

/** @typedef {{ event: any, frames: import('../../trial/probe/origins.mjs').Frame[] }[]} Log */

const MAX_KEPT = 8
// What a plugin gives the host as a result comes to lie in these. The host's other events are its own matter.
const CARRIERS = new Set(['tool/result', 'user/message', 'agent/inbox/spliced'])

export function conversationsFolder() {
  return join(String(process.env.DSH_HOME), 'sessions')
}

/** @type {(root: string, folder: string) => Record<string, string>} Base64, by path below `root`. */
export function storedFiles(root, folder) {
  const files = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isFile()).map(({ name }) => join(folder, name))
  return Object.fromEntries(files.map((file) => [relative(root, file).replaceAll(sep, '/'), readFileSync(file, 'base64')]))
}

/** @param {any} event */
function shapesOf({ type, data }) {
  const messages = [data, data?.message, data?.inserted].flat().filter((message) => message?.source)
  return [type, ...messages.flatMap(({ source, content }) => [
    `${type} from ${source.kind} ${source.form} with ${Object.keys(source).toSorted()}`,
    ...[content].flat().map((block) => `${type} holding ${block?.type}`),
  ])]
}

/**
 * @param {any} root
 * @param {any} session
 * @param {Log} log
 * @returns {object | undefined} Nothing where the profile keeps conversations in a store of its own.
 */
export function describeConversation(root, session, log) {
  const path = fileOfSession(root, session)
  if (!path?.startsWith(conversationsFolder()) || !existsSync(path)) return undefined
  return {
    id: session.id,
    files: storedFiles(conversationsFolder(), dirname(path)),
    // Whether the host has named the conversation by now is chance.
    shapes: log.filter(({ event, frames }) => frames.length > 0 || !event.type.startsWith('session/title')).flatMap(({ event }) => shapesOf(event)),
  }
}

/** @param {{ log: Log, record?: ReturnType<typeof import('./listeners.mjs').newRecord> }} turn */
export function describeWritings({ log, record }) {
  return [
    ...log.filter(({ frames }) => frames.length > 0).map(({ event, frames }) => ({ event: event.type, frames })),
    ...(record?.added ?? []).filter(({ kind }) => kind === 'message').map(({ rows, frames }) => ({ event: 'user/message', rows, frames })),
  ]
}

const variety = (/** @type {Log} */ log) => new Set(log.flatMap(({ event }) => shapesOf(event))).size

/**
 * The function that it returns describes the conversations that have been written to since, the most varied first.
 * @param {any} root
 */
export function keepConversations(root) {
  /** @type {Map<any, Log>} */
  const logs = new Map()
  const stop = root.on('session/event', (/** @type {any} */ session, /** @type {any} */ event) => {
    const frames = actingFrames()
    if (frames.length > 0 || CARRIERS.has(event.type)) logs.set(session, [...(logs.get(session) ?? []), { event, frames }])
  }, { global: true })
  return async () => {
    stop()
    const kept = [...logs].toSorted(([, one], [, other]) => variety(other) - variety(one)).slice(0, MAX_KEPT)
    // One that cannot be stored has failed the call that wrote to it.
    const stored = await Promise.all(kept.map(([session, log]) => root.get('sessions').flush(session).then(() => describeConversation(root, session, log), () => undefined)))
    const writings = new Map(kept.flatMap(([, log]) => describeWritings({ log })).map((one) => [JSON.stringify(one), one]))
    return { conversations: stored.filter(Boolean), writings: [...writings.values()] }
  }
}
