import { cp } from 'node:fs/promises'
import { join } from 'node:path'
import { resolveDshHome } from '@deepseek-ai/dsh-home-paths'

export const inject = ['agentPresets']

export async function apply(ctx) {
  if (ctx.agentPresets.register) {
    const persona = { id: 'persona', name: '@deepseek-ai/dsh-persona', config: { prefix: 'You are a patient tutor.' } }
    const remove = await ctx.agentPresets.register({ id: 'plugin-name', name: 'Tutor', plugins: [persona] })
    ctx.effect(() => remove)
    return
  }
  const folder = join(resolveDshHome(), '.agent-presets', 'plugin-name')
  await cp(new URL('preset', import.meta.url), folder, { recursive: true })
}
