// The gate's drivers, for a test. Each answers with JSON text, in the shape of its result in `results.py`.
import { attempt, shieldHost, unhandled } from '../../checks/calls/attempt.mjs'
import { callRoute } from '../../checks/scenarios/routes.mjs'
import { runCommand } from '../../checks/turn/command.mjs'
import { ECHO_TURN, driveTurn } from '../../checks/turn/drive.mjs'
import { watchListeners as watchTurns } from '../../checks/turn/listeners.mjs'
import { serveModel } from '../../checks/turn/model.mjs'
import { textsIn } from '../../checks/turn/parts.mjs'
import { turnThrough, watchAdapters } from '../../checks/turn/provider.mjs'
import { around, onService } from '../../internals.mjs'
import { watchLateWork } from '../../trial/probe/late-work.mjs'
import { follow, watchListeners } from '../../trial/probe/listeners.mjs'
import { faultOf } from '../../trial/probe/origins.mjs'
import { placeOf, settings } from './probe.mjs'

/** @typedef {import('../../trial/probe/origins.mjs').Fault} Fault */
/** @typedef {Parameters<typeof driveTurn>[1]} Turn */

await serveModel()
watchTurns()
watchLateWork()

/** @type {Fault[]} What tools have thrown in this turn. The host keeps only the messages. */
const thrown = []

/** @param {unknown} error */
const keep = (error) => void thrown.push(faultOf(error))

/** @param {Fault | undefined} fault */
const traced = (fault) => (fault?.frames.length === 0 && thrown.find(({ message }) => message === fault.message)) || fault

/** @param {any} root */
export function watchPlugins(root) {
  watchListeners(root)
  onService(root, (name, service) => void (name === 'llm' && service && watchAdapters(service)))
}

/** @param {unknown} error */
export const originOf = (error) => placeOf(faultOf(error).frames)

/** @param {Fault} fault */
const placed = ({ name, message, frames }) => ({ name, message, ...placeOf(frames) })

class Drivers {
  #root
  /** @type {any} */
  #agent

  /** @param {any} root */
  constructor(root) {
    this.#root = root
  }

  newConversation() {
    this.#agent = undefined
  }

  /** @param {Turn} turn */
  turn(turn) {
    return this.#converse(turn, async () => {
      const taken = await driveTurn(this.#root, { ...turn, agent: this.#agent })
      this.#agent = taken.agent
      return taken
    })
  }

  /**
   * @param {string} name
   * @param {Partial<Turn>} given
   */
  provider(name, given) {
    const turn = { ...ECHO_TURN, ...given }
    return this.#converse(turn, () => turnThrough(this.#root, name, turn))
  }

  /** @param {string} line */
  async command(line) {
    if (!this.#agent) await this.turn(ECHO_TURN)
    return this.#call((signal) => runCommand(this.#root, this.#agent, line, signal))
  }

  /** @param {any} request */
  route(request) {
    return this.#call((signal) => callRoute(this.#root, request, signal))
  }

  /** @param {(signal: AbortSignal) => Promise<object>} call */
  #call(call) {
    return this.#shielded(async () => {
      /** @type {{ error?: Fault }} */
      let answer = {}
      const { outcome, error } = await attempt(this.#root, async (signal) => {
        answer = await call(signal)
        return { outcome: 'worked' }
      })
      const slow = outcome === 'slow' ? faultOf(`it gives no answer in ${settings.stallMs / 1000} s`) : undefined
      return [answer, [answer.error, error, slow]]
    })
  }

  /**
   * @param {Turn} turn
   * @param {() => ReturnType<typeof driveTurn>} take
   */
  #converse({ toolCalls = [] }, take) {
    return this.#shielded(async () => {
      thrown.length = 0
      const definitions = new Set(toolCalls.flatMap(({ name }) => this.#root.get('tools').get(name) ?? []))
      const undo = [...definitions].map((tool) => around(tool, 'execute', (proceed) => follow(proceed, () => {}, keep)))
      const { outcome, error, toolResults, requests, log, record } = await take().finally(() => undo.forEach((step) => step()))
      const errors = toolResults.map((call) => traced(call.error))
      const reply = log.findLast(({ event }) => event.type === 'assistant/message')?.event.data.message.content ?? []
      const result = {
        finished: outcome === 'finished',
        reply: textsIn(reply.filter((/** @type {any} */ { type }) => type === 'text')).join('\n'),
        calls: toolResults.map((call, index) => ({ ...call, error: errors[index] && placed(errors[index]) })),
        // A request for a title offers no tools.
        requests: requests.filter((request) => request.tools?.length),
      }
      return [result, [...errors, traced(error), ...record.thrown]]
    })
  }

  /** @param {() => Promise<[object, (Fault | undefined)[]]>} work */
  async #shielded(work) {
    const unshield = shieldHost(this.#root)
    const [result, faults] = await work().finally(unshield)
    return JSON.stringify({ ...result, faults: [...faults, ...unhandled.splice(0)].flatMap((fault) => (fault ? placed(fault) : [])) })
  }
}

/** @param {any} root */
export const newDrivers = (root) => new Drivers(root)
