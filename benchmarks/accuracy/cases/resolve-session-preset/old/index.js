import { resolveSessionPreset } from '@deepseek-ai/dsh-agent-presets'

export const inject = ['commands']

export function apply(ctx) {
  ctx.commands.register({
    name: 'plugin-name',
    description: 'Name the preset of this conversation.',
    handler: ({ agent }) => ({ kind: 'success', text: resolveSessionPreset(agent.session) ?? 'None.' }),
  })
}
