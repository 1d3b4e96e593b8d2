// Finds the root context of the booting host.
import { setTimeout as sleep } from 'node:timers/promises'

const TURN_MS = 5

/** @param {any} cordis The host's own copy of the module. */
export function followBoot(cordis) {
  /** @type {any} */
  let root
  // The host keeps its root context to itself, until it mounts its first plugin there.
  const { prototype } = cordis.RegistryService
  const { plugin } = prototype
  prototype.plugin = function (/** @type {unknown[]} */ ...args) {
    prototype.plugin = plugin
    root = this.ctx.root
    return plugin.apply(this, args)
  }
  const isUp = () => root?.get('tools') && root.get('subprocess') && root.get('loader')?.getTasks().length === 0

  return {
    async booted() {
      while (!isUp()) await sleep(TURN_MS)
      // Older hosts give no sign of readiness but a loader with nothing left to do.
      const readiness = root.get('appReady')
      if (readiness) await new Promise((resolve) => readiness.onReady(resolve))
      return root
    },
    newRoot: () => new cordis.Context(),
  }
}
