import z from '@deepseek-ai/schemastery'

const Look = z.object({ accent: z.string().default('blue') })

export const inject = ['settings']

export function apply(ctx) {
  ctx.settings.register('fix-settings-scope', Look)
}
