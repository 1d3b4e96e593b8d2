// The last stage: dispose of the plugins, as the host does when it exits or one is switched off.
import { syncBuiltinESMExports } from 'node:module'
import { faultOf } from '../../trial/probe/origins.mjs'
import { disposePlugins } from './disposal.mjs'
import { missingPrograms, watchPrograms } from './programs.mjs'
import { takeStock, watchResources } from './resources.mjs'
import { describeWrites, watchWrites } from './writes.mjs'

export { watchEffects as prepare } from './disposal.mjs'

const MAX_UNHANDLED = 20

export function preload() {
  watchResources()
  watchPrograms()
  watchWrites()
  syncBuiltinESMExports()
}

/** The host would exit at the first, and whether one comes before the stage ends is chance. */
function catchUnhandled() {
  /** @type {object[]} */
  const unhandled = []
  for (const event of ['uncaughtException', 'unhandledRejection']) {
    process.removeAllListeners(event)
    process.on(event, (error) => unhandled.length < MAX_UNHANDLED && unhandled.push(faultOf(error)))
  }
  return unhandled
}

/**
 * @param {any} root
 * @param {import('./disposal.mjs').Rows} rows
 */
export async function run(root, rows) {
  const unhandled = catchUnhandled()
  const fates = takeStock()
  const disposal = await disposePlugins(root, rows)
  return { ...disposal, unhandled, started: await fates(), missing_programs: missingPrograms, ...describeWrites() }
}
