// Reopens the user's conversations, and tells only whether each did.
import { basename, join } from 'node:path'
import { presetOfSession, sessionIdOf } from '../../internals.mjs'
import { storedFiles } from '../turn/conversation.mjs'
import { reopen } from '../turn/reopen.mjs'

export { serveModel as preload } from '../turn/model.mjs'

/**
 * A readable log is not enough: a conversation does not go on without the preset that it was made on.
 * @param {any} root
 * @param {string} id
 * @param {Record<string, string>} files
 */
async function opens(root, id, files) {
  if ((await reopen(root, { id, files })) !== null) return false
  const preset = presetOfSession(root.get('agents').get(id).session)
  return root.get('agentPresets')?.resolve(preset).then((/** @type {any} */ found) => !found.broken, () => false) ?? true
}

/**
 * @param {any} root
 * @param {{ from: string, folders: string[] }} waiting
 */
export async function run(root, { from, folders }) {
  const waiting = join(String(process.env.DSH_HOME), from)
  const opened = []
  for (const folder of folders) {
    const files = storedFiles(waiting, join(waiting, folder))
    // oxlint-disable-next-line no-await-in-loop -- each has the folder to itself
    opened.push(await opens(root, sessionIdOf(basename(folder)), files))
  }
  return opened
}
