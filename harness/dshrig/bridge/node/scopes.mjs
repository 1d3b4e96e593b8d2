// One test's share of the host.
import { randomUUID } from 'node:crypto'
import { format } from 'node:util'
import { onLog, rowContext } from '../../internals.mjs'
import { hostModule, pluginIn } from './packages.mjs'

/** @type {WeakMap<object, Set<string[]>>} */
const logReaders = new WeakMap()

/**
 * One exporter serves all scopes, since Cordis removes the newest one whichever is disposed.
 * @param {any} root
 */
function readersOf(root) {
  const known = logReaders.get(root)
  if (known) return known
  /** @type {Set<string[]>} */
  const readers = new Set()
  logReaders.set(root, readers)
  onLog(root, ({ type, args }) => {
    if (type !== 'warn' && type !== 'error') return
    const message = format(...args.map((value) => (value instanceof Error ? value.message : value)))
    for (const logs of readers) logs.push(message)
  })
  return readers
}

/** @param {Record<string, string | undefined>} variables */
function overlayEnvironment(variables) {
  const before = Object.fromEntries(Object.keys(variables).map((name) => [name, process.env[name]]))
  for (const [name, value] of Object.entries(variables)) {
    if (value === undefined) delete process.env[name]
    else process.env[name] = value
  }
  return before
}

class Scope {
  /** @type {string[]} */
  logs = []
  /** @type {any} */
  ctx
  /** @type {(() => unknown)[]} */
  #cleanups = []
  /** @type {Map<string, object> | undefined} */
  #plainAgents
  #providesApproval = false

  /**
   * @param {any} root
   * @param {string[]} packages Mounted for as long as the scope is open.
   * @param {Record<string, string>} env
   */
  async open(root, packages, env) {
    const readers = readersOf(root).add(this.logs)
    const before = overlayEnvironment(env)
    this.#cleanups.push(() => readers.delete(this.logs), () => overlayEnvironment(before))
    const apply = (/** @type {any} */ ctx) => void (this.ctx = ctx)
    const parent = rowContext(root)
    const plugins = packages.map((name) => pluginIn(hostModule(name)))
    for (const plugin of [...plugins, { name: 'test', inject: ['tools', 'subprocess'], apply }]) {
      const fiber = parent.plugin(plugin)
      this.#cleanups.push(() => fiber.dispose())
      await fiber
    }
    if (!this.ctx) throw new Error('the tools and subprocess services did not start')
  }

  async close() {
    for (const cleanup of this.#cleanups.splice(0).toReversed()) await cleanup()
  }

  async agent() {
    const id = `session-${randomUUID()}`
    const agents = this.#plainAgents ? undefined : this.ctx.get('agents')
    if (!agents) return this.#plainAgent(id)
    const { agent } = await agents.create({ sessionId: id, meta: { cwd: process.cwd() } })
    // The host warns that it has no preset. With one, a finished job would start a turn of the model.
    this.logs.splice(0, Infinity, ...this.logs.filter((message) => !message.includes(id)))
    // The approval service refuses to ask outside a turn.
    agent.session.append('turn/start', { turn: 1 })
    return agent
  }

  /**
   * What tools, jobs and shellEnv read of an agent.
   * @param {string} id
   */
  #plainAgent(id) {
    if (!this.#plainAgents) this.ctx.provide('agents', (this.#plainAgents = new Map()))
    const session = { id, header: { id }, append() {} }
    // With a prototype of its own it crosses to Python as itself, and not as a copy.
    const agent = Object.create({ id, ctx: this.ctx, session })
    this.#plainAgents.set(id, agent)
    return agent
  }

  /** @param {(toolName: string, reason?: string) => unknown} answer */
  approvals(answer) {
    const request = async (/** @type {any} */ { toolName, reason }) => answer(toolName, reason)
    if (this.ctx.get('approval') && !this.#providesApproval) {
      return this.ctx.on('approval/request', request, { prepend: true, global: true })
    }
    this.#providesApproval = true
    return this.ctx.provide('approval', { request })
  }
}

export function newScope() {
  return new Scope()
}
