// A stage for the empty host: has visit.mjs read the web UI.
import { need } from '../../internals.mjs'
import { startDriver } from '../browser/driver.mjs'

/** @type {ReturnType<typeof startDriver>} */
let visit

export function preload() {
  visit = startDriver(new URL('visit.mjs', import.meta.url))
}

/** @type {(root: any, settings: { browser: string, playwright: string }) => Promise<object>} */
export const run = (root, settings) => visit(root, need(root.get('webServer'), 'its web server'), settings)
