// Reopens conversations that other boots have written.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join, sep } from 'node:path'
import { faultOf } from '../../trial/probe/origins.mjs'
import { conversationsFolder } from './conversation.mjs'

export { serveModel as preload } from './model.mjs'

/** @typedef {{ id: string, files: Record<string, string> }} Conversation */

/**
 * @param {any} root
 * @param {Conversation} conversation
 * @returns {Promise<string | null>} Why the host refuses it.
 */
export async function reopen(root, { id, files }) {
  const stored = Object.entries(files)
    .map(([name, content]) => ({ path: join(conversationsFolder(), name), content }))
    .filter(({ path }) => path.startsWith(conversationsFolder() + sep))
  for (const { path, content } of stored) {
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, content, 'base64')
  }
  try {
    await root.get('agents').resume({ resumeSessionId: id, agentOptions: root.get('agentDefaultModel')?.currentSelection() })
    return null
  } catch (error) {
    // A host may look through the whole folder, where this one would spoil the next.
    for (const { path } of stored) rmSync(path, { force: true })
    return faultOf(error).message
  }
}

/**
 * @param {any} root
 * @param {Conversation[]} conversations
 */
export async function run(root, conversations) {
  /** @type {Record<string, string | null>} */
  const refusals = {}
  // oxlint-disable-next-line no-await-in-loop -- each has the folder to itself
  for (const conversation of conversations) refusals[conversation.id] = await reopen(root, conversation)
  return refusals
}
