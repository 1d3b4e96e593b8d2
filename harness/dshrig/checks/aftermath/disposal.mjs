// Disposes of the plugins' rows, and follows each disposer.
import { aroundEffect, disposeEntries, entriesOf, entryOf, fibersOf, followDisposers, lineageOf } from '../../internals.mjs'
import { callers, faultOf, rowsAbove } from '../../trial/probe/origins.mjs'
import { until } from '../../trial/probe/spy.mjs'

/** @typedef {{ ids: string[], modules: string[] }} Rows The rows that plugins insert. */

// After this long, the host gives up on its disposers and forces its exit.
const HOST_PATIENCE_MS = 5000

/** @type {WeakMap<Function, import('../../trial/probe/origins.mjs').Frame[]>} */
const effectPlaces = new WeakMap()

/**
 * @param {any} entry
 * @param {Rows} rows
 */
function isPlugins(entry, rows) {
  return lineageOf(entry).some(({ id, name }) => rows.ids.includes(id) || rows.modules.includes(name))
}

/**
 * @param {any} root
 * @param {Rows} rows
 */
export function watchEffects(root, rows) {
  aroundEffect(root, (proceed, _args, fiber) => {
    const dispose = proceed()
    if (isPlugins(entryOf(fiber), rows)) effectPlaces.set(dispose, callers())
    return dispose
  })
}

/**
 * @param {any} root
 * @param {Rows} rows
 */
export async function disposePlugins(root, rows) {
  const pending = new Set()
  /** @type {object[]} */
  const thrown = []

  /**
   * @param {any} fiber
   * @param {any} dispose
   */
  const followed = (fiber, dispose) => async () => {
    const origin = { rows: rowsAbove(entryOf(fiber)), frames: effectPlaces.get(dispose) ?? [] }
    pending.add(origin)
    try {
      await dispose()
    } catch (error) {
      const fault = faultOf(error)
      thrown.push({ ...fault, rows: origin.rows, frames: [...fault.frames, ...origin.frames] })
    }
    pending.delete(origin)
  }

  for (const fiber of fibersOf(root)) if (isPlugins(entryOf(fiber), rows)) followDisposers(fiber, (dispose) => followed(fiber, dispose))

  const entries = entriesOf(root.get('loader')).filter((entry) => entry.fiber && isPlugins(entry, rows))
  let isDone = false
  void Promise.allSettled(disposeEntries(entries)).then(() => (isDone = true))
  await until(() => isDone && pending.size === 0, HOST_PATIENCE_MS)
  return { hung: [...pending], thrown }
}
