import { existsSync } from 'node:fs'

/**
 * Makes the host exit, without disposing anything, once the `cue` file appears.
 * @param {unknown} _ctx
 * @param {{ cue: string, release: string }} config
 */
export function apply(_ctx, config) {
  setInterval(() => existsSync(config.cue) && process.exit(0), 10)
  // dshrig sweeps up after a host that has ended, so the host lingers for the test to see its own work.
  process.on('exit', () => {
    const never = new Int32Array(new SharedArrayBuffer(4))
    for (let waits = 0; waits < 3000 && !existsSync(config.release); waits++) Atomics.wait(never, 0, 0, 10)
  })
}
