// Apps other than the web UI end when their work is done, which would be before any stage has run.
import { aroundProvide, holdHeadlessRun } from '../../internals.mjs'

/** @param {any} root */
export function keepAlive(root) {
  holdHeadlessRun(root)
  aroundProvide(root, (proceed, args) => {
    const [name, exit] = args
    if (name === 'appExit') args[1] = (/** @type {number} */ code) => (code ? exit(code) : undefined)
    return proceed()
  })
}
