// The plugin's rows, read with the host's own patch code.
import { readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { format } from 'node:util'
import { patchedRows } from '../../../internals.mjs'
import { failure, note } from './failures.mjs'

/** @typedef {{ id?: string, name: string, config?: any, inject?: any, folder: string }} Row */

const POLICY_ROW = /approval|permission|sandbox/

/**
 * @param {import('./packages.mjs').Packages} packages
 * @param {any} root
 * @param {string} folder The plugin's.
 * @param {any} kit
 * @returns {{ rows: Row[], webConfig: any }}
 */
export function readRows({ include, loader, parsePatch }, root, folder, kit) {
  const patches = kit.patches.flatMap((/** @type {string} */ file) => {
    const entries = parsePatch(readFileSync(join(folder, file), 'utf8'))
    for (const entry of entries) for (const row of entry.insert ?? []) row.folder = dirname(join(folder, file))
    return entries
  })
  if (kit.patches.length === 0) patches.push({ insert: [{ name: kit.name }] })
  const [web, ...entries] = patchedRows(
    include,
    [{ id: 'web', name: '@deepseek-ai/dsh-web' }],
    patches,
    (/** @type {string} */ text, /** @type {string[]} */ ...words) => skipEntry(text, words),
  )

  /** @returns {Row[]} */
  const flatten = (/** @type {any} */ entry, /** @type {string} */ base) => {
    if (loader.interpolate(root, entry.disabled)) return []
    if (entry.isolate || entry.intercept) {
      throw failure('ROW_UNSUPPORTED', `the row ${entry.id} uses isolate or intercept, and there is only one scope here`)
    }
    const row = { folder: base, ...entry }
    return entry.group ? (entry.config ?? []).flatMap((/** @type {any} */ child) => flatten(child, row.folder)) : [row]
  }
  const rows = entries.flatMap((/** @type {any} */ entry) => flatten(entry, folder))
  for (const row of rows) row.config = loader.interpolate(root, row.config)
  if (kit.settings.config) configure(rows, kit.name, kit.settings.config)
  return { rows, webConfig: loader.interpolate(root, web.config) }
}

/**
 * @param {string} text
 * @param {string[]} words The first is the entry's id.
 */
function skipEntry(text, words) {
  if (POLICY_ROW.test(words[0])) {
    throw failure('PERMISSION_UNSUPPORTED', `its patch changes the host's row ${words[0]}, a policy that the MCP client would not follow`)
  }
  note(`A patch entry is skipped, since only the plugin's own rows run here: ${format(text.replaceAll('%C', '%s'), ...words)}.`)
}

/**
 * As in a profile's patch, a config takes the place of the row's own.
 * @param {Row[]} rows
 * @param {string} name
 * @param {Record<string, unknown>} config
 */
function configure(rows, name, config) {
  const ids = rows.map((row) => row.id)
  const main = rows.length === 1 ? rows : rows.filter((row) => row.name === name)
  if (rows.length !== 1 && Object.keys(config).every((key) => ids.includes(key))) {
    for (const row of rows) if (row.id && Object.hasOwn(config, row.id)) row.config = config[row.id]
  } else if (main.length === 1) main[0].config = config
  else throw failure('INVALID_CONFIG', `it has several rows, so key the config by their ids: ${ids.join(', ')}`)
}
