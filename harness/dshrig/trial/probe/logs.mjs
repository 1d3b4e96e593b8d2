// Warnings and errors written through the host's logger or the console.
import { format } from 'node:util'
import { MAX_TEXT, callers, faultOf, rowsAbove } from './origins.mjs'

const MAX_LOGS = 500
const WARN_AND_ABOVE = 2

/** @type {object[]} */
export const logs = []

/**
 * @param {string} level
 * @param {unknown[]} args
 * @param {any} [fiber]
 */
function keep(level, args, fiber) {
  if (logs.length >= MAX_LOGS) return
  const error = args.find((value) => value instanceof Error)
  const message = format(...args.map((value) => (value instanceof Error ? `${value.name}: ${value.message}` : value)))
  logs.push({
    level,
    message: message.slice(0, MAX_TEXT),
    rows: rowsAbove(fiber?.entry),
    frames: [...(error ? faultOf(error).frames : []), ...callers()],
  })
}

/** @param {any} root The root context. */
export function watchLogs(root) {
  root.logger.exporter({
    levels: { default: WARN_AND_ABOVE },
    export(/** @type {any} */ { type, args, fiber }) {
      if (type === 'warn' || type === 'error') keep(type, args, fiber?.deref())
    },
  })
  for (const level of /** @type {const} */ (['warn', 'error'])) {
    const print = console[level]
    console[level] = (...args) => {
      keep(level, args)
      print(...args)
    }
  }
}
