// Finds the root context of the booting host.
import { setTimeout as sleep } from 'node:timers/promises'
import { isLoading, onFirstPlugin, readiness, rootOf } from '../../internals.mjs'

const TURN_MS = 5

/**
 * @param {any} cordis The host's own copy of the module.
 * @param {(root: any) => void} onRoot Before any plugin is mounted.
 */
export function followBoot(cordis, onRoot) {
  /** @type {any} */
  let root
  onFirstPlugin(cordis, (ctx) => onRoot((root = rootOf(ctx))))
  const isUp = () => root?.get('tools') && root.get('subprocess') && root.get('loader') && !isLoading(root.get('loader'))

  return {
    async booted() {
      while (!isUp()) await sleep(TURN_MS)
      await readiness(root)
      return root
    },
    newRoot: () => new cordis.Context(),
  }
}
