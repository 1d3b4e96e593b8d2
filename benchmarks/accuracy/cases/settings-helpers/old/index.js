import { installSettingsSection, settingsNamespace } from '@deepseek-ai/dsh-settings'
import z from '@deepseek-ai/schemastery'

export const inject = ['commands']
export const Config = z.object({ signature: z.string().default('Kind regards') })

export function apply(ctx, config) {
  let current = () => config
  const hooks = { setSource: (source) => (current = source), onChange() {} }
  installSettingsSection(ctx, settingsNamespace('plugin-name'), Config, config, hooks)
  ctx.commands.register({
    name: 'plugin-name',
    description: 'Show the signature.',
    handler: () => ({ kind: 'success', text: current().signature }),
  })
}
