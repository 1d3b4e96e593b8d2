import z from '@deepseek-ai/schemastery'

export const inject = ['commands']
export const Config = z.object({ signature: z.string().default('Kind regards') })

export function apply(ctx, config) {
  let current = () => config
  const hooks = { setSource: (source) => (current = source), onChange() {} }
  ctx.inject(['settings'], ({ settings }) => {
    if (settings.installSection) {
      settings.installSection(ctx, 'plugin-name', Config, config, hooks)
    } else {
      const section = settings.register('plugin-name', Config, { base: config })
      hooks.setSource(() => section.get())
    }
  })
  ctx.commands.register({
    name: 'plugin-name',
    description: 'Show the signature.',
    handler: () => ({ kind: 'success', text: current().signature }),
  })
}
