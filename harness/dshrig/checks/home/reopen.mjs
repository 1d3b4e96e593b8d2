// Reopens the user's conversations, and tells only whether each did.
import { readFileSync, readdirSync } from 'node:fs'
import { basename, join } from 'node:path'
import { presetOfSession, sessionIdOf } from '../../internals.mjs'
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
  const opened = []
  for (const folder of folders) {
    const path = join(String(process.env.DSH_HOME), from, folder)
    const names = readdirSync(path, { withFileTypes: true }).filter((entry) => entry.isFile()).map(({ name }) => name)
    const files = Object.fromEntries(names.map((name) => [`${folder}/${name}`, readFileSync(join(path, name), 'base64')]))
    // oxlint-disable-next-line no-await-in-loop -- each has the folder to itself
    opened.push(await opens(root, sessionIdOf(basename(folder)), files))
  }
  return opened
}
