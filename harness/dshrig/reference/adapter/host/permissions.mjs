// A plugin's rule about what may run is enforced, or the plugin is refused.
import { around, onListen, toolSchemas } from '../../../internals.mjs'
import { confirm } from './questions.mjs'
import { failure, note } from './failures.mjs'
import { client } from './link.mjs'

const GATES = new Set(['tools/pre-execute', 'tools/execute', 'tools/post-execute'])
const NEVER_ASKED = new Set(['approval/request', 'fs/write-intent', 'fs/edit-intent'])
const POLICY_SERVICES = ['approval', 'permissionPresets', 'sandboxPolicy']
const NEVER_FIRED = /^(agent|agent-loop|session|subagent|settings|credentials|approval|permission|sandbox|goal)\//

/** @param {string} reason */
const refusal = (reason) => failure('PERMISSION_UNSUPPORTED', `${reason}, so it would load and enforce nothing`)

/**
 * Call before the plugin loads, and its result afterwards.
 * @param {any} root
 * @param {any} registry The class of ctx.tools.
 */
export function watchPermissions(root, registry) {
  let withdraw = root.on('tools/pre-execute', decide)
  let isMoving = false
  // A listener may be put first, and `decide` must see its answer too.
  function stayOutermost() {
    isMoving = true
    withdraw()
    withdraw = root.on('tools/pre-execute', decide, { prepend: true })
    isMoving = false
  }
  /** @type {string | undefined} */
  let gate
  /** @type {Error | undefined} */
  let refused
  let hasLoaded = false

  function checkGate() {
    if (!gate || !hasLoaded) return
    if (toolSchemas(root.get('tools')).length === 0) {
      throw refusal(`it has ${gate} and no tool of its own, and the client's other tools never pass through here`)
    }
    note(`The plugin has ${gate}. It is enforced on this server's tools, and cannot see the client's others.`)
  }

  onListen(root, (event) => {
    const name = String(event)
    if (NEVER_ASKED.has(name)) throw (refused = refusal(`it listens to ${name}, which nothing here sends`))
    if (NEVER_FIRED.test(name)) note(`The plugin listens to ${name}, which the adapter never sends.`)
    if (isMoving || !GATES.has(name)) return
    if (name === 'tools/pre-execute') queueMicrotask(stayOutermost)
    gate = `a ${name} listener`
    checkGate()
  })
  around(registry.prototype, 'guard', (proceed) => {
    gate = 'a tools.guard()'
    checkGate()
    return proceed()
  })

  return () => {
    hasLoaded = true
    // Also when the plugin has caught it.
    if (refused) throw refused
    const service = POLICY_SERVICES.find((name) => root.get(name))
    if (service) throw refusal(`it provides the service ${service}, which the MCP client never consults`)
    checkGate()
  }
}

/**
 * Runs outside the plugin's listeners. DSH itself would let a denial without a reason through.
 * @param {any} exec
 * @param {() => Promise<any>} next
 */
async function decide(exec, next) {
  const decision = await next()
  const kind = decision?.kind ?? decision
  if (kind === 'deny') return { kind, reason: decision.reason ?? `the plugin denied the tool "${exec.name}"` }
  if (kind !== 'ask') return decision
  const why = decision.reason ? ` (${decision.reason})` : ''
  if (!client.elicitation) {
    return { kind: 'deny', reason: `the tool "${exec.name}" needs approval${why}, and this client cannot ask for it` }
  }
  const isAllowed = await confirm(`Run the tool "${exec.name}"${why} with ${JSON.stringify(exec.arguments)}?`, exec.signal)
  return isAllowed ? { kind: 'allow' } : { kind: 'deny', reason: `the user rejected the tool "${exec.name}"${why}` }
}
