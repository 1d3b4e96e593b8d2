// What the gate's drivers get in place of the probe's settings and stacks. They take the code below `profile` for a
// plugin's, as in a trial. Here each plugin stays in its own folder, so the stacks that they see say otherwise.
import { registerHooks } from 'node:module'
import { join, sep } from 'node:path'
import { pathToFileURL } from 'node:url'
import * as stacks from '../../trial/floor/stacks.mjs'
import { hostUrl, pluginFolders } from './packages.mjs'

const HARNESS_URL = new URL('../../', import.meta.url).href
const REPLACED = ['trial/probe/settings.mjs', 'trial/floor/stacks.mjs'].map((path) => HARNESS_URL + path)
// V8's ten frames often end inside Cordis, short of the plugin's own.
const FRAMES = 50

const profile = join(process.cwd(), 'dshrig-plugins')
const profileUrl = pathToFileURL(profile).href
export const settings = { profile, homeCode: [], stallMs: 30_000, patientWith: [''] }
Error.stackTraceLimit = FRAMES

/** @param {string} line */
function relocated(line) {
  for (const [index, folder] of pluginFolders.entries()) {
    const url = `${pathToFileURL(folder).href}/`
    // A plugin's folder may hold the Python environment, or the host.
    if ([HARNESS_URL, hostUrl].some((other) => !url.startsWith(other) && line.includes(other))) continue
    if (line.includes(url)) return line.replace(url, () => `${profileUrl}/${index}/`)
    if (line.includes(folder + sep)) return line.replace(folder + sep, () => join(profile, String(index)) + sep)
  }
  return line
}

/** @param {string} stack */
const asInTrial = (stack) => stack.split('\n').map(relocated).join('\n')

export const stackHere = () => (pluginFolders.length > 0 ? asInTrial(stacks.stackHere()) : '')

/** @param {unknown} thrown */
export const stackOf = (thrown) => asInTrial(stacks.stackOf(thrown))

/** @param {{ path: string, line: number }[]} frames */
export function placeOf(frames) {
  const frame = frames.find(({ path }) => !path.includes('/node_modules/')) ?? frames[0]
  if (!frame) return undefined
  const [index, ...rest] = frame.path.split('/')
  return { file: join(pluginFolders[Number(index)], ...rest), line: frame.line }
}

export async function importDrivers() {
  const hooks = registerHooks({
    resolve(specifier, context, nextResolve) {
      const found = nextResolve(specifier, context)
      const isReplaced = REPLACED.includes(found.url) && !context.parentURL?.startsWith(`${HARNESS_URL}trial/floor/`)
      return isReplaced ? { ...found, url: import.meta.url } : found
    },
  })
  return import('./drivers.mjs').finally(() => hooks.deregister())
}
