// Runs the stages that the Python side planned. A stage's module may export, each given its settings last:
//   preload()      before any code of the host runs
//   prepare(root)  when the host has its root context, before the first row
//   run(root)      when the host has started; returns plain data
// A result with a `failure` sentence says that the host could not do what the stage asked of it.
// One with an `unreadable` sentence says what the stage looked for in vain, which on an empty host is dshrig's fault.
import { faultOf, noteUnreadable } from './origins.mjs'
import { send, settings } from './settings.mjs'

/** @type {((typeof settings.stages)[number] & { hooks: any })[]} */
let stages = []
/** @type {Record<string, unknown>} */
export const results = {}
/** @type {string | undefined} */
export let during
export let isCutShort = false

/** Not done on import, so that a stage may import any module of the probe. */
export async function preloadStages() {
  stages = await Promise.all(settings.stages.map(async (stage) => ({ ...stage, hooks: await import(stage.module) })))
  for (const stage of stages) await stage.hooks.preload?.(stage.settings)
}

/** @param {any} root */
export function prepareStages(root) {
  for (const stage of stages) stage.hooks.prepare?.(root, stage.settings)
}

/**
 * @param {any} root
 * @param {() => void} onProgress
 */
export async function runStages(root, onProgress) {
  for (const stage of stages) {
    during = stage.name
    send({ type: 'Began', stage: during })
    onProgress()
    try {
      const result = await stage.hooks.run(root, stage.settings)
      if (result?.unreadable) noteUnreadable(result.unreadable)
      results[stage.name] = result
      isCutShort = stage.isLastIfFailed && Boolean(result?.failure)
      if (isCutShort) break
    } catch (error) {
      results[stage.name] = { failure: faultOf(error).message }
    }
  }
  during = undefined
}
