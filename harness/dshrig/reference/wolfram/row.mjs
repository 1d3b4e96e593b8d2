// The row that `dshrig wolfram patch` prints. Stored patches name this file, so it stays where it is.
import { launch } from '../../bundle/launcher.mjs'

export const name = 'wolfram'

/** @type {(ctx: any, config: any) => Promise<void>} */
export const apply = (ctx, config) => launch(ctx, 'wolfram-row', { ...config, python: config?.reclaim?.[0] })
