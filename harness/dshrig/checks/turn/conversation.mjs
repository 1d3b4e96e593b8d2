// The stored form of a conversation, to be carried to another boot.
import { existsSync, readFileSync, readdirSync } from 'node:fs'
import { dirname, join, relative, sep } from 'node:path'
import { fileOfSession } from '../../internals.mjs'

export function conversationsFolder() {
  return join(String(process.env.DSH_HOME), 'sessions')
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
 * @param {Awaited<ReturnType<typeof import('./drive.mjs').driveTurn>>} turn
 * @returns {object | undefined} Nothing where the profile keeps conversations in a store of its own.
 */
export function describeConversation(root, { agent, log }) {
  const path = fileOfSession(root, agent.session)
  if (!path?.startsWith(conversationsFolder()) || !existsSync(path)) return undefined
  const files = readdirSync(dirname(path), { withFileTypes: true }).filter((entry) => entry.isFile()).map(({ name }) => join(dirname(path), name))
  return {
    id: agent.session.id,
    files: Object.fromEntries(files.map((file) => [relative(conversationsFolder(), file).replaceAll(sep, '/'), readFileSync(file, 'base64')])),
    // Whether the host has named the conversation by now is chance.
    shapes: log.filter(({ event, frames }) => frames.length > 0 || !event.type.startsWith('session/title')).flatMap(({ event }) => shapesOf(event)),
  }
}

/** @param {Awaited<ReturnType<typeof import('./drive.mjs').driveTurn>>} turn */
export function describeWritings({ log, record }) {
  return [
    ...log.filter(({ frames }) => frames.length > 0).map(({ event, frames }) => ({ event: event.type, frames })),
    ...record.added.filter(({ kind }) => kind === 'message').map(({ rows, frames }) => ({ event: 'user/message', rows, frames })),
  ]
}
