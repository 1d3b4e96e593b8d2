// Has the host run the rewritten scripts. Its files stay as they are for workers and child processes, which have no recorder.
import { writeFileSync } from 'node:fs'
import { registerHooks } from 'node:module'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { framesIn } from '../../trial/probe/origins.mjs'
import { settings } from '../../trial/probe/settings.mjs'
import { asWritten, record, sightings } from './recorder.mjs'

/** @typedef {{ path: string, recorder: string, code: string, isServed: boolean }} Script */

/** @type {Script[]} */
export let scripts = []

/** @param {Script[]} planned */
export function preload(planned) {
  scripts = planned
  if (scripts.length === 0) return
  record(scripts.map(({ recorder }) => recorder))
  const codes = new Map(scripts.map(({ path, code }) => [pathToFileURL(join(settings.profile, path)).href, code]))
  for (const { path, code } of scripts.filter(({ isServed }) => isServed)) writeFileSync(join(settings.profile, path), code)
  registerHooks({
    load(url, context, next) {
      const [loaded, code] = [next(url, context), codes.get(url.split('?')[0])]
      // A plugin may have written the file anew.
      return code && String(loaded.source).replace(/^\uFEFF/, '') === asWritten(code) ? { ...loaded, source: code } : loaded
    },
  })
}

/**
 * @param {string} path
 * @param {number} offset In the code that runs.
 * @returns {number} The same place in the file.
 */
export function offsetAsWritten(path, offset) {
  const script = scripts.find((one) => one.path === path)
  return script ? asWritten(script.code.slice(0, offset)).length : offset
}

/** The later stages add to it, until the probe sends it. */
export const run = () => ({
  toJSON: () => ({
    trace: { files: scripts.map(({ path }) => path), sightings: sightings.map(({ stack, ...seen }) => (stack ? { ...seen, frames: framesIn(stack) } : seen)) },
  }),
})
