// Warnings and errors, and whatever else reads like an error, from the host's logger, the console and stderr.
import { format } from 'node:util'
import { entryOf, onLog } from '../../internals.mjs'
import { noteUnattributed } from './company.mjs'
import { causingTimer } from './late-work.mjs'
import { MAX_TEXT, callers, directCallers, faultOf, rowsAbove, whoCalls } from './origins.mjs'
import { during } from './stages.mjs'

const MAX_LOGS = 2000
// So that one plugin's loop cannot crowd out what the others say.
const MAX_LOGS_PER_PLACE = 50
const MAY_BE_ERROR = /Error\b|is not |Cannot |without inject/
const NODES_WARNING = /^\(node:\d+\) /

/** @type {({ level: string, message: string, frames: import('./origins.mjs').Frame[] } & Record<string, unknown>)[]} */
export const logs = []
/** @type {Map<string, number>} */
const logsByPlace = new Map()
let isPrinting = false

/**
 * @param {string} level
 * @param {unknown[]} args
 * @param {() => import('./origins.mjs').Frame[]} findCallers
 * @param {any} [fiber]
 */
function keep(level, args, findCallers, fiber) {
  if (logs.length >= MAX_LOGS) return
  const error = args.find((value) => value instanceof Error)
  const message = format(...args.map((value) => (value instanceof Error ? `${value.name}: ${value.message}` : value)))
  const isLoud = level === 'warn' || level === 'error'
  if (!isLoud && !MAY_BE_ERROR.test(message)) return
  const [rows, calls] = [rowsAbove(entryOf(fiber)), findCallers()]
  const frames = [...(error ? faultOf(error).frames : []), ...calls]
  const isKept = isLoud || rows.length + calls.length > 0
  const isError = (level === 'error' || MAY_BE_ERROR.test(message)) && !NODES_WARNING.test(message)
  if (isError && (!isKept || rows.length + frames.length === 0) && whoCalls() !== 'host') noteUnattributed()
  if (!isKept) return
  const place = JSON.stringify([rows, frames])
  const count = (logsByPlace.get(place) ?? 0) + 1
  logsByPlace.set(place, count)
  if (count > MAX_LOGS_PER_PLACE) return
  logs.push({ level, message: message.slice(0, MAX_TEXT), rows, frames, during, timer: causingTimer.getStore() })
}

function watchConsole() {
  for (const level of /** @type {const} */ (['log', 'info', 'warn', 'error'])) {
    const print = console[level]
    console[level] = (...args) => {
      keep(level, args, level === 'warn' || level === 'error' ? callers : directCallers)
      isPrinting = true
      try {
        print(...args)
      } finally {
        isPrinting = false
      }
    }
  }
  process.stderr.write = new Proxy(process.stderr.write, {
    apply(write, stream, args) {
      if (!isPrinting) keep('stderr', [String(args[0])], directCallers)
      return Reflect.apply(write, stream, args)
    },
  })
}

/** @param {any} root The root context. */
export function watchLogs(root) {
  // An error that is logged for debugging is one that the plugin expects.
  onLog(root, ({ type, args }, fiber) => keep(type, args, callers, fiber))
  watchConsole()
}
