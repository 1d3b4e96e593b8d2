// ctx.sessions and ctx.agents: a read-only picture of the client's current run.
import { failure } from './failures.mjs'

const MAX_ITEMS = 64
const MAX_BYTES = 256 * 1024

/**
 * @param {any} value
 * @returns {any}
 */
function frozen(value) {
  if (typeof value === 'object' && value !== null) Object.values(value).forEach(frozen)
  return Object.freeze(value)
}

/** @param {any} context */
function sessionOf({ project, run }) {
  let room = MAX_BYTES
  const latest = structuredClone(run.messages?.slice(-MAX_ITEMS) ?? [])
  const messages = latest.slice(latest.findLastIndex((/** @type {unknown} */ item) => (room -= Buffer.byteLength(JSON.stringify(item))) < 0) + 1)
  return frozen({
    id: run.sessionId,
    header: { version: 1, id: run.sessionId, createdAt: 0, cwd: project.root, origin: 'clat-host-mirror' },
    events: messages.map((/** @type {unknown} */ data, /** @type {number} */ seq) => ({ type: 'clat/model-item', seq, time: 0, data })),
    messages,
  })
}

/**
 * @param {string} service
 * @param {string[]} members
 */
function refusing(service, members) {
  const refuse = (/** @type {string} */ member) => () => {
    throw failure('READ_ONLY_HOST_SERVICE', `ctx.${service}.${member}() would change what is only a mirror here`)
  }
  return Object.fromEntries(members.map((member) => [member, refuse(member)]))
}

/**
 * @param {import('./bridge.mjs').Bridge} bridge
 * @param {any} root
 */
export function mirrorServices(bridge, root) {
  /** @type {WeakMap<object, any>} */
  const mirrors = new WeakMap()
  const agents = () => {
    const context = bridge.known
    if (!context?.run?.sessionId) return []
    if (!mirrors.has(context)) mirrors.set(context, Object.freeze({ id: context.run.sessionId, session: sessionOf(context), ctx: root }))
    return [mirrors.get(context)]
  }
  const agent = (/** @type {string} */ id) => agents().find((candidate) => candidate.id === id)
  return {
    sessions: {
      get: (/** @type {string} */ id) => agent(id)?.session,
      list: () => agents().map(({ session }) => session),
      ...refusing('sessions', ['create', 'prepare', 'enter', 'announce', 'flush', 'fork']),
    },
    agents: {
      get: agent,
      list: agents,
      roots: agents,
      ...refusing('agents', ['create', 'resume', 'setFactory', 'register', 'enter', 'announce']),
    },
  }
}
