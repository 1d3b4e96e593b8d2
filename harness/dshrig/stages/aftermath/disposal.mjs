// Disposes of the plugins' rows, and follows each disposer.
import { callers, faultOf, rowsAbove } from '../../trial/probe/origins.mjs'
import { until } from '../../trial/probe/spy.mjs'

/** @typedef {{ ids: string[], modules: string[] }} Rows The rows that plugins insert. */

// After this long, the host gives up on its disposers and forces its exit.
const HOST_PATIENCE_MS = 5000
// These wait for other fibers, whose own disposers are the ones to name.
const WAITS_FOR_OTHERS = /^ctx\.(plugin|provide)\(/
const EFFECT = Symbol.for('cordis.effect')

/** @type {WeakMap<Function, import('../../trial/probe/origins.mjs').Frame[]>} */
const effectPlaces = new WeakMap()

/**
 * @param {any} entry
 * @param {Rows} rows
 * @returns {boolean}
 */
function isPlugins(entry, rows) {
  if (!entry?.parent) return false
  const { id, name } = entry.options
  return rows.ids.includes(id) || rows.modules.includes(name) || isPlugins(entry.parent.ctx.fiber.entry, rows)
}

/**
 * @param {any} root
 * @param {Rows} rows
 */
export function watchEffects(root, rows) {
  const prototype = Object.getPrototypeOf(root.fiber)
  prototype.effect = new Proxy(prototype.effect, {
    apply(effect, fiber, args) {
      const dispose = Reflect.apply(effect, fiber, args)
      if (isPlugins(fiber.entry, rows)) effectPlaces.set(dispose, callers())
      return dispose
    },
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
    const origin = { rows: rowsAbove(fiber.entry), frames: effectPlaces.get(dispose) ?? [] }
    pending.add(origin)
    try {
      await dispose()
    } catch (error) {
      const fault = faultOf(error)
      thrown.push({ ...fault, rows: origin.rows, frames: [...fault.frames, ...origin.frames] })
    }
    pending.delete(origin)
  }

  const fibers = [...root.registry.values()].flatMap((runtime) => Array.from(runtime.fibers))
  for (const fiber of fibers.filter(({ entry }) => isPlugins(entry, rows))) {
    const list = fiber['_disposables']
    const clear = list.clear.bind(list)
    list.clear = () =>
      clear().map((/** @type {any} */ one) => (WAITS_FOR_OTHERS.test(one[EFFECT]?.label) ? one : followed(fiber, one)))
  }

  const entries = [...root.get('loader').entries()].filter((entry) => entry.fiber && isPlugins(entry, rows))
  // Unless a row is marked as disabled, the loader writes its end to the profile and reloads.
  for (const { options } of entries) options.disabled = true
  let isDone = false
  void Promise.allSettled(entries.map(async (entry) => entry.fiber?.dispose())).then(() => (isDone = true))
  await until(() => isDone && pending.size === 0, HOST_PATIENCE_MS)
  return { hung: [...pending], thrown }
}
