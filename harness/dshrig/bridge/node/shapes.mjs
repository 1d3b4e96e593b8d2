// The few JavaScript shapes that Python cannot write as data and functions.
import { PassThrough } from 'node:stream'
import { hostModule } from './packages.mjs'
import { reasonOf } from './values.mjs'

export { executeTool, toolSchemas, waitingFor } from '../../internals.mjs'

/**
 * @param {'function' | 'object' | 'class'} form
 * @param {(ctx: unknown, config: unknown) => unknown} start
 * @param {{name?: string, inject?: string[], validate?: (config: unknown) => unknown}} members
 */
export function pythonPlugin(form, start, { name, inject, validate }) {
  const apply = (/** @type {unknown} */ ctx, /** @type {unknown} */ config) => start(ctx, config)
  const forms = {
    function: apply,
    object: { apply },
    // Cordis takes a function that has a prototype for a class.
    class: function (/** @type {unknown} */ ctx, /** @type {unknown} */ config) {
      start(ctx, config)
    },
  }
  const Config = validate && { '~standard': { version: 1, vendor: 'dshrig', validate } }
  const plugin = Object.defineProperty(Object.assign(forms[form], { inject, Config }), 'name', { value: name })
  return (/** @type {any} */ ctx, /** @type {unknown} */ config) => ctx.plugin(plugin, config)
}

/**
 * @param {AbortSignal} signal
 * @param {(reason: string) => void} abort
 */
export function followSignal(signal, abort) {
  const tell = () => abort(reasonOf(signal))
  if (signal.aborted) tell()
  else signal.addEventListener('abort', tell, { once: true })
}

/**
 * As data, which crosses at once. An execution has methods, so each member would take an exchange.
 * @param {any} execution
 */
const callOf = ({ name, arguments: given, callId, signal, agent }) => ({ name, arguments: given, callId, signal, agent })

/** @type {(execute: (given: unknown, call: object) => unknown) => typeof execute} */
export const executor = (execute) => (given, execution) => execute(given, callOf(execution))

/**
 * @param {(...args: any[]) => unknown} callback A guard, or a listener, which also gets `next`.
 * @param {string} [prefix]
 * @param {string} [argument]
 */
export function interceptor(callback, prefix, argument) {
  return (/** @type {any} */ execution, /** @type {(() => unknown)[]} */ ...next) => {
    const isAsked = !prefix || (execution.name.startsWith(prefix) && (!argument || execution.arguments?.[argument] !== undefined))
    return isAsked ? callback(callOf(execution), ...next) : next[0]?.()
  }
}

/**
 * Starts reading at once, because Node discards what nobody listens to when the process exits.
 * @param {import('node:stream').Readable} stream
 */
function reader(stream) {
  const held = stream.pipe(new PassThrough())
  stream.on('error', (error) => held.destroy(error)).on('close', () => held.end())
  const chunks = held.on('error', () => {})[Symbol.asyncIterator]()
  return async () => (await chunks.next()).value
}

/**
 * @param {any} subprocess
 * @param {unknown} spec
 */
export function spawn(subprocess, spec) {
  const handle = subprocess.spawn(spec)
  // Writing to a process that has gone would otherwise end the host.
  handle.stdin?.on('error', () => {})
  const readers = [handle.stdout, handle.stderr].map((stream) => stream && reader(stream))
  return [handle, handle.done, handle.stdin, ...readers, handle.collected?.stdout, handle.collected?.stderr]
}

/** @param {unknown} schema */
export function assertSupportedSchema(schema) {
  hostModule('@deepseek-ai/dsh-tools').assertSupportedJsonSchema(schema)
}

/** @param {any} fiber */
export async function settled(fiber) {
  await fiber.await()
}

/**
 * It gives a promise even from a second call, and needs no Python.
 * @param {any} fiber
 */
export const disposerOf = (fiber) => async () => void (await fiber.dispose())
