// Uses the web profile's services as a plugin would, and reports what happened. test_web.py judges it.
import { cases } from './cases.mjs'

export const name = 'dshrig-web-contracts'

/**
 * @param {any} ctx
 * @param {{ case: string, inject: string[] }} config
 */
export async function apply(ctx, config) {
  /** @param {object} outcome */
  const report = (outcome) => ctx.emit('dshrig/web-outcome', JSON.stringify(outcome))
  const missing = config.inject.filter((service) => ctx.get(service) === undefined)
  if (missing.length > 0) {
    report({ missing })
    return
  }
  // A plugin of its own, so that it can reach only what the case says that it injects.
  await ctx.plugin({
    name: config.case,
    inject: config.inject,
    /** @param {any} own */
    async apply(own) {
      try {
        report({ value: await cases[config.case](own) })
      } catch (error) {
        report({ thrown: error instanceof Error ? error.message : String(error) })
      }
    },
  })
}
