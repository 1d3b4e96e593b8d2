// A stage for the empty host: the shapes of what a turn and a command hand to plugins.
import { membersOf } from '../../diff/probe/members.mjs'
import { isContext, mixinsOf, need, onDispatch, unproxied } from '../../internals.mjs'
import { ECHO_TURN, driveTurn } from '../turn/drive.mjs'
import { Shapes, attempt } from './shapes.mjs'

export { serveModel as preload } from '../turn/model.mjs'

/** @param {any} root */
export async function run(root) {
  /** @type {Shapes} */
  const shapes = new Shapes(membersOf, (value) => {
    if (isContext(value)) return 'ctx'
    if (unproxied(value) === root.get('agents').get(value.id)) return 'Agent'
    if (unproxied(value) === root.get('sessions').get(value.id)) return 'Session'
    if (value.type && 'seq' in value) return shapes.describe('LogEntry', value)
    return value.role && value.content ? shapes.describe('Message', value) : undefined
  })
  const stop = onDispatch(root, (event, args) => {
    for (const [index, value] of args.entries()) shapes.lead(`on(${event})`, String(index), shapes.add(`${event}[${index}]`, value))
  })
  const [echo] = ECHO_TURN.tools
  const execute = (/** @type {any} */ args, /** @type {unknown} */ call) => (shapes.describe('ToolCall', call), echo.execute(args))
  const tools = [{ ...echo, execute }]
  const { finished, agent, error } = await driveTurn(root, { ...ECHO_TURN, tools })
  stop()
  if (!finished) return { failure: `the turn does not finish: ${error?.message}` }

  const handler = (/** @type {unknown} */ call) => (shapes.describe('CommandCall', call), { kind: 'success' })
  root.get('commands').register({ name: 'dshrig-shapes', description: 'Does nothing.', handler })
  await root.get('commands').execute(agent, '/dshrig-shapes now', [], new AbortController().signal)
  need(shapes.owners.ToolCall && shapes.owners.CommandCall, 'what a tool and a command are given')

  shapes.describe('Agent', agent, 3)
  shapes.describe('Session', agent.session, 3)
  for (const service of ['agents', 'sessions']) {
    for (const method of ['get', 'list', 'roots']) shapes.result(service, method, attempt(() => root.get(service)[method](agent.id)))
  }
  for (const name of [...Object.keys(membersOf(root)), ...mixinsOf(root)]) shapes.lead('ctx', name, '')
  return shapes.toJSON()
}
