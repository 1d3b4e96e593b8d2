// Uses its context as the `probe` tool is told to, and reports what happened. The requirements judge it.
// What no reply can carry, such as a cleanup, is told on stderr as <<a mark>>.
import { setTimeout as sleep } from 'node:timers/promises'
import { cordisCases } from './cordis.mjs'
import { registerProviders, serviceCases } from './services.mjs'

export const name = 'dshrig-kernel-probe'
export const inject = ['tools', 'systemPrompt', 'llm', 'userQuestions', 'web', 'clat', 'fs', 'shell', 'sessions', 'agents']

const BAD_GREETING = 'greeting must be a string'
const cases = { ...cordisCases, ...serviceCases }

/**
 * Like a Schemastery schema, it is both a function and a Standard Schema.
 * @param {any} given
 */
export function Config(given) {
  const { value } = validate(given)
  if (!value) throw new TypeError(BAD_GREETING)
  return value
}
Config['~standard'] = { version: 1, vendor: 'dshrig', validate }

/** @param {any} given */
function validate(given) {
  const value = { greeting: 'none given', retries: 3, ...given }
  return typeof value.greeting === 'string' ? { value } : { issues: [{ message: BAD_GREETING, path: ['greeting'] }] }
}

/**
 * @param {any} ctx
 * @param {object} config
 */
export async function apply(ctx, config) {
  console.error('<<applied>>')
  ctx.tools.register({
    ...tool('probe', async (args, exec) => {
      const outcome = await attempt(() => cases[args.case](ctx, args.input, { exec, config }))
      if (args.mark) console.error(`<<${args.mark} ${'thrown' in outcome ? 'threw' : 'returned'}>>`)
      return outcome
    }),
    parameters: {
      type: 'object',
      properties: { case: { type: 'string' }, input: { type: 'object' }, mark: { type: 'string' } },
      required: ['case'],
    },
  })
  registerTools(ctx)
  registerPrompt(ctx)
  registerProviders(ctx)
  registerCleanups(ctx)
  ctx.inject(['kernelOptionalService'], () => console.error('<<wired without its service>>'))
  await sleep(100)
  ctx.tools.register(tool('late', async () => ({})))
  return () => console.error('<<cleanup returned>>')
}

/** @param {() => unknown} work */
async function attempt(work) {
  try {
    return { value: JSON.parse(JSON.stringify((await work()) ?? null)) }
  } catch (/** @type {any} */ error) {
    return { thrown: { code: String(error?.code ?? ''), message: String(error?.message ?? error) } }
  }
}

/**
 * @param {string} toolName
 * @param {(args: any, exec: any) => Promise<unknown>} execute
 * @param {(args: any, value: any) => string[]} texts
 */
function tool(toolName, execute, texts = (_, value) => [JSON.stringify(value)]) {
  /** @type {(args: any, value: any) => object[]} */
  const render = (args, value) => texts(args, value).map((text) => ({ type: 'text', text }))
  return {
    name: toolName,
    description: `The sample's ${toolName} tool.`,
    parameters: { type: 'object', properties: {} },
    output: { schema: { type: 'object' }, render },
    execute,
  }
}

/** @param {any} ctx */
function registerTools(ctx) {
  ctx.tools.register({
    ...tool(
      'measure',
      async ({ text }) => ({ text, lines: text.split('\n').length, nested: { list: [1.5, null, true] } }),
      (args, value) => [`${value.lines} ${args.unit}`, value.text],
    ),
    parameters: {
      type: 'object',
      properties: {
        text: { type: 'string', description: 'What to measure.' },
        unit: { type: 'string', enum: ['lines', 'rows'] },
        tags: { type: 'array', items: { type: 'string' } },
      },
      required: ['text', 'unit'],
      additionalProperties: false,
    },
  })
  ctx.tools.register(tool('throws', () => Promise.reject(new Error('the sample failed on purpose'))))
  for (const hint of ['read_only', 'network', 'write', 'destructive']) {
    ctx.tools.register(tool(`hinted_${hint}`, async () => ({})))
  }
  ctx.tools.register(tool('withdrawn', async () => ({})))()
}

/** @param {any} ctx */
function registerPrompt(ctx) {
  const prompt = ctx.systemPrompt
  prompt.section({ name: 'kernel:a', order: 300, text: 'Third: the project is {{cwd}}.' })
  prompt.section({ name: 'kernel:b', order: 100, text: () => 'First: computed.' })
  prompt.section({ name: 'kernel:c', order: 200, text: 'Second: the colour is {{kernel_colour}}.' })
  prompt.variable('kernel_colour', () => 'teal')
  prompt.context({ name: 'kernel:weather', order: 100, text: 'It is raining.' })
  ctx.on('system-prompt/assemble', async (/** @type {any[]} */ ...args) => {
    const assembly = await args.at(-1)()
    return { ...assembly, sections: [...assembly.sections, { name: 'kernel:d', text: 'Added by a listener.' }] }
  })
}

/** @param {any} ctx */
function registerCleanups(ctx) {
  ctx.effect(() => () => console.error('<<cleanup first>>'))
  ctx.effect(() => () => {
    console.error('<<cleanup throwing>>')
    throw new Error('this cleanup fails on purpose')
  })
  ctx.effect(() => () => console.error('<<cleanup third>>'))
  ctx.effect(() => async () => {
    await sleep(50)
    console.error('<<cleanup slow>>')
  })
}
