// What a plugin does with Cordis itself: services, effects, events and the logger.
import { setImmediate as tick } from 'node:timers/promises'

/** @typedef {Record<string, (ctx: any, input: any, call: { exec: any, config: object }) => unknown>} Cases */

/** @type {Record<string, (log: (step: string) => void) => () => unknown>} */
const EFFECTS = {
  function: (log) => () => {
    log('set up')
    return () => log('undo 1')
  },
  promise: (log) => async () => {
    log('set up')
    await tick()
    return () => log('undo 1')
  },
  generator: (log) =>
    function* () {
      log('set up')
      yield () => log('undo 1')
      yield () => log('undo 2')
    },
  'async-generator': (log) =>
    async function* () {
      log('set up')
      yield () => log('undo 1')
      await tick()
      yield () => log('undo 2')
    },
}

/**
 * Dispatches to one listener for each of `returns`.
 * @param {any} ctx
 * @param {{ mode: string, returns: unknown[] }} input
 */
async function dispatch(ctx, { mode, returns }) {
  const event = `kernel/${mode}`
  /** @type {string[]} */
  const steps = []
  const disposers = returns.map((value, index) =>
    ctx.on(event, (/** @type {string} */ argument) => {
      steps.push(`${index} got ${argument}`)
      if (mode === 'emit' || mode === 'bail') return value
      return tick().then(() => {
        steps.push(`${index} done`)
        if (value === 'throw') throw new Error(`failure ${index}`)
        return value
      })
    }),
  )
  try {
    const pending = ctx[mode](event, 'x')
    const atOnce = { steps: [...steps], result: pending instanceof Promise ? 'a promise' : pending }
    return { atOnce, result: await pending, steps }
  } catch (/** @type {any} */ error) {
    return { errors: (error.errors ?? [error]).map((/** @type {Error} */ one) => one.message), steps }
  } finally {
    for (const dispose of disposers) dispose()
  }
}

/** @type {Cases} */
export const cordisCases = {
  dispatch,
  echo: (_ctx, input) => input,
  config: (_ctx, _input, { config }) => config,

  async provide(ctx, { reflect }) {
    const service = reflect ? 'kernelReflected' : 'kernelProvided'
    const look = () => ctx.get(service)?.edition ?? 'absent'
    const seen = [look()]
    const withdraw = (reflect ? ctx.reflect : ctx).provide(service, { edition: 'first' })
    seen.push(look())
    ctx.set(service, { edition: 'second' })
    seen.push(look())
    await withdraw()
    return [...seen, look()]
  },

  async inject(ctx) {
    /** @type {string[]} */
    const steps = []
    const fiber = await ctx.inject(['tools'], (/** @type {any} */ inner) => {
      steps.push(`wired to a ${typeof inner.tools.register}`)
      inner.effect(() => () => steps.push('undone'))
    })
    steps.push('awaited')
    await fiber.dispose()
    return steps
  },

  async effect(ctx, { form }) {
    /** @type {string[]} */
    const steps = []
    const dispose = ctx.effect(EFFECTS[form]((step) => void steps.push(step)))
    const atOnce = [...steps]
    for (let turn = 0; turn < 5; turn++) await tick()
    steps.push('disposing')
    await dispose()
    await dispose()
    return { atOnce, steps }
  },

  listen(ctx, { how }) {
    /** @type {string[]} */
    const heard = []
    const event = `kernel/${how}`
    const stopPlain = ctx.on(event, () => void heard.push('plain'))
    const listener = () => void heard.push(how)
    const stop = how === 'once' ? ctx.once(event, listener) : ctx.on(event, listener, { prepend: how === 'prepend' })
    ctx.emit(event)
    if (how !== 'once') stop()
    ctx.emit(event)
    stopPlain()
    return heard
  },

  waterfall(ctx, { stops }) {
    /** @type {((word: string, next: () => string) => string)[]} */
    const listeners = [(_, next) => `outer(${next()})`, (word, next) => (stops ? `stopped ${word}` : `inner(${next()})`)]
    const disposers = listeners.map((listener) => ctx.on('kernel/waterfall', listener))
    const result = ctx.waterfall('kernel/waterfall', 'x', () => 'end')
    for (const dispose of disposers) dispose()
    return result
  },

  log(ctx, { level, text }) {
    ctx.logger('kernel-sample')[level](`named ${text}`)
    ctx.logger[level](`plain ${text}`)
  },

  forbid(ctx, { tool }) {
    let isArmed = true
    ctx.on('tools/pre-execute', async (/** @type {any} */ exec, /** @type {any} */ next) => {
      if (!isArmed || exec.name !== tool) return next()
      isArmed = false
      return { kind: 'deny', reason: 'The sample forbids it.' }
    })
  },
}
