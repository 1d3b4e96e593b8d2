// What the Python side asked for, and the way back to it.
import { openSync, readFileSync, writeSync } from 'node:fs'

/**
 * @typedef {object} Settings
 * @property {string} events File that takes one JSON object a line.
 * @property {string} profile Folder under which plugin code lies.
 * @property {string[]} homeCode The rest of that code, which lies in the DSH home: prefixes, relative to the profile.
 * @property {boolean} endsByItself Whether the app exits when its work is done.
 * @property {string} cordis The host's copy of Cordis.
 * @property {{ folder: string, fills: boolean } | null} compileCache Node's, of the host's code.
 * @property {number} stallMs How long the boot may stand still.
 * @property {{ name: string, module: string, settings: any, isLastIfFailed: boolean }[]} stages
 * @property {string[]} patientWith Plugins whose slow timers are waited for as well.
 */

/** @type {Settings} */
export const settings = JSON.parse(readFileSync(process.env.DSHRIG_PROBE ?? '', 'utf8'))
delete process.env.DSHRIG_PROBE

const file = openSync(settings.events, 'a')

/**
 * Blocks until written: the host may be gone in the next instant.
 * @param {object} event
 */
export function send(event) {
  // A lone surrogate has no UTF-8 form, so the reader would refuse the whole line.
  const text = JSON.stringify(event, (_, value) => (typeof value === 'string' ? value.toWellFormed() : value))
  writeSync(file, `${text}\n`)
}
