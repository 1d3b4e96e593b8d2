// Programs that plugin code starts in vain, with nothing to hear of it.
import { ChildProcess } from 'node:child_process'
import { errorMonitor } from 'node:events'
import { basename } from 'node:path'
import { existsSync, floor } from '../../trial/floor/record.mjs'
import { directCallers } from '../../trial/probe/origins.mjs'
import { spy } from '../../trial/probe/spy.mjs'

const MAX_KEPT = 20
const FOR_WINDOWS = /\.(exe|cmd|bat)$/i

/** @type {object[]} */
export const missingPrograms = []

/** Such an error has no line of the plugin on its stack, and would end the trial at a moment that is chance. */
export function watchPrograms() {
  // There the floor itself fails each program.
  if (floor.tier === 'node') return
  spy(ChildProcess.prototype, 'spawn', (child, [{ file, cwd }]) => {
    const frames = directCallers()
    // A path may be a file of its own that it does not ship, and a missing folder gives the same error.
    if (frames.length === 0 || (basename(file) !== file && !FOR_WINDOWS.test(file)) || (cwd && !existsSync(cwd))) return
    // Not `once`: when its last listener goes, Node would not see the one that is added here.
    child.on(errorMonitor, (/** @type {any} */ error) => {
      if (!['ENOENT', 'EACCES'].includes(error?.code) || child.listenerCount('error') > 0) return
      child.once('error', () => {})
      if (missingPrograms.length < MAX_KEPT) missingPrograms.push({ text: basename(file), frames })
    })
  })
}
