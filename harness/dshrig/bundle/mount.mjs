// The host's half of a bundle. The launcher imports it from the dshrig that it found, so both halves always match.
import { Peer } from '../bridge/node/peer.mjs'
import { describeModule } from '../bridge/node/packages.mjs'
import * as shapes from '../bridge/node/shapes.mjs'

/**
 * @param {any} ctx
 * @param {import('../bridge/node/peer.mjs').Address} address
 * @param {(loss: Error) => void} onLoss
 * @returns {{ offered: Promise<(ctx: any, config: unknown) => any>, close: () => void }} What mounts the plugin.
 */
export function connect(ctx, address, onLoss) {
  const { promise: offered, resolve, reject } = Promise.withResolvers()
  const operations = {
    ...shapes,
    offer: resolve,
    importPlugin: async (/** @type {string} */ name) => describeModule(await ctx.get('loader').import(name)),
  }
  const peer = new Peer(address, operations, (loss) => {
    reject(loss)
    onLoss(loss)
  })
  return { offered, close: () => void peer.close('was stopped') }
}
