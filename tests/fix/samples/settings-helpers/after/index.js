import z from '@deepseek-ai/schemastery'

export const inject = ['commands']
export const Config = editableConfig(z.object({ signature: z.string().default('Kind regards') }))

export function apply(ctx, config) {
  config = plainConfig(config)
  let current = () => config
  installSettingsSection(ctx, 'fix-settings-helpers', Config, config, {
    setSource: (source) => (current = source),
    onChange() {},
  })
  ctx.commands.register({
    name: 'fix-settings-helpers',
    description: 'Show the signature.',
    handler: () => ({ kind: 'success', text: current().signature }),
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

// A volatile Config arrives as a reference to its values.
function plainConfig(config) {
  return typeof config?.get === 'function' ? config.get() : config
}

// Newer hosts do not export this.
function installSettingsSection(ctx, namespace, schema, entry, hooks) {
  let store
  // From state 4 on, the plugin is on its way out.
  const announce = () => ctx.fiber.state < 4 && hooks.onChange()
  ctx.inject(['settings'], (inner) => {
    store = registerRowSettings(inner, namespace, schema, { base: entry, validate: hooks.validate })
    store.watch(announce)
    hooks.setSource(() => store?.get() ?? entry)
    announce()
    return () => {
      store = undefined
      announce()
    }
  })
}
