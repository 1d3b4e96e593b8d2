import z from '@deepseek-ai/schemastery'

const Look = z.object({ accent: z.string().default('blue') })

export const Config = editableConfig(Look)

export const inject = ['settings']

export function apply(ctx) {
  registerRowSettings(ctx, 'fix-settings-scope', Look)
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
