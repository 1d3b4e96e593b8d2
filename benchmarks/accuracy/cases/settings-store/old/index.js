import z from '@deepseek-ai/schemastery'

export const inject = ['commands', 'settings']
export const Config = z.object({ greeting: z.string().default('Hello') })

export function apply(ctx, config) {
  const settings = ctx.settings.register('plugin-name', Config, { base: config })
  ctx.commands.register({
    name: 'plugin-name',
    description: 'Greet.',
    handler: () => ({ kind: 'success', text: settings.get().greeting }),
  })
}
