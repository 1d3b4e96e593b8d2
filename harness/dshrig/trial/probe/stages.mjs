// Runs the stages that the Python side planned. A stage's module may export, each given its settings last:
//   preload()      before any code of the host runs
//   prepare(root)  when the host has its root context, before the first row
//   run(root)      when the host has started; returns plain data
// A result with a `failure` sentence says that the host could not do what the stage asked of it.
import { faultOf } from './origins.mjs'
import { send, settings } from './settings.mjs'

const stages = await Promise.all(settings.stages.map(async (stage) => ({ ...stage, hooks: await import(stage.module) })))
for (const stage of stages) await stage.hooks.preload?.(stage.settings)

/** @type {Record<string, unknown>} */
export const results = {}
/** @type {string | undefined} */
export let during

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
      results[stage.name] = await stage.hooks.run(root, stage.settings)
    } catch (error) {
      results[stage.name] = { failure: faultOf(error).message }
    }
  }
  during = undefined
}
