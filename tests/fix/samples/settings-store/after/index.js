import z from '@deepseek-ai/schemastery'

const Greeting = z.object({ word: z.string().default('Hello'), uses: z.natural().default(0) })

export const Config = editableConfig(Greeting)

export const inject = ['commands', 'settings']

export function apply(ctx) {
  const scope = registerRowSettings(ctx, 'fix-settings-store', Greeting)
  ctx.commands.register({
    name: 'fix-settings-store',
    description: 'Greet, and count it.',
    async handler() {
      const uses = scope.get().uses + 1
      const seen = new Promise((resolve) => {
        const stop = scope.watch((next) => resolve([stop(), next.uses][1]))
      })
      await scope.update({ uses })
      if ((await seen) !== ownSettings(ctx, 'fix-settings-store').uses) throw new TypeError('The count was not kept.')
      return { kind: 'success', text: scope.get().word }
    },
  })
}

// Newer hosts let the user edit only a volatile Config.
function editableConfig(schema) {
  return schema.volatile?.() ?? schema
}

// Newer hosts keep settings in the volatile Config of the row, and have no `settings.register`.
function registerRowSettings(ctx, namespace, schema, options) {
  const settings = ctx.get('settings')
  if (settings.register) {
    const plain = schema.extra('volatile', undefined)
    return settings.register(namespace, plain, options)
  }
  const { fiber, options: row } = ctx.fiber.entry
  const get = () => fiber.config.get()
  // It throws now, and not at the first read, if the schema library knows no volatile values.
  get()
  return {
    get,
    update: (patch) => settings.update(row.id, patch),
    replace: (section) => settings.replace(row.id, section),
    watch(callback) {
      let last = get()
      const notify = () => {
        const [next, previous] = [get(), last]
        last = next
        Promise.resolve().then(() => callback(next, previous)).catch((error) => ctx.logger.warn(error))
      }
      return ctx.effect(() => fiber.ctx.on('loader/volatile-update', notify))
    },
  }
}

// Newer hosts have no `settings.get`: the settings are the volatile Config of the row.
function ownSettings(ctx, namespace) {
  const settings = ctx.get('settings')
  return settings.get ? settings.get(namespace) : ctx.fiber.entry.fiber.config.get()
}
