import z from '@deepseek-ai/schemastery'

const greeting = z.string().default('Hello')

export const inject = ['commands', 'settings']
export const Config = z.object({ greeting: greeting.volatile?.() ?? greeting })

export function apply(ctx, config) {
  const settings = ctx.settings.register?.('plugin-name', Config, { base: config })
  ctx.commands.register({
    name: 'plugin-name',
    description: 'Greet.',
    handler: () => ({ kind: 'success', text: settings ? settings.get().greeting : config.greeting.get() }),
  })
}
