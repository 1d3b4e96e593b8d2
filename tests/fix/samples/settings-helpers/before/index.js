import { installSettingsSection, settingsNamespace } from '@deepseek-ai/dsh-settings'
import z from '@deepseek-ai/schemastery'

export const inject = ['commands']
export const Config = z.object({ signature: z.string().default('Kind regards') })

export function apply(ctx, config) {
  let current = () => config
  installSettingsSection(ctx, settingsNamespace('fix-settings-helpers'), Config, config, {
    setSource: (source) => (current = source),
    onChange() {},
  })
  ctx.commands.register({
    name: 'fix-settings-helpers',
    description: 'Show the signature.',
    handler: () => ({ kind: 'success', text: current().signature }),
  })
}
