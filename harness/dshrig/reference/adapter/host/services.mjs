// The services that stand in for the rest of DSH.
import { note } from './failures.mjs'
import { fsService } from './fs.mjs'
import { mirrorServices } from './mirrors.mjs'
import { ask } from './questions.mjs'
import { llmService } from './sampling.mjs'
import { shellService } from './shell.mjs'

export const BRIDGED = ['clat', 'fs', 'shell', 'sessions', 'agents']

/**
 * @param {any} root
 * @param {import('./bridge.mjs').Bridge} bridge
 */
export function provideServices(root, bridge) {
  const services = {
    llm: llmService(root),
    userQuestions: { ask },
    clat: { context: () => bridge.context(), callTool: bridge.callTool.bind(bridge) },
    fs: fsService(bridge),
    shell: shellService(bridge),
    ...mirrorServices(bridge, root),
  }
  for (const [name, service] of Object.entries(services)) root.provide(name, notingGaps(name, service))
}

/**
 * A missing member stays undefined, since plugins test for members.
 * @param {string} name
 * @param {object} service
 */
function notingGaps(name, service) {
  return new Proxy(service, {
    get(target, member) {
      if (typeof member === 'string' && !(member in target) && !['then', 'toJSON'].includes(member)) {
        note(`The plugin looks for ctx.${name}.${member}, which the adapter does not provide.`)
      }
      return Reflect.get(target, member)
    },
  })
}
