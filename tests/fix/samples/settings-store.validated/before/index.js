import z from '@deepseek-ai/schemastery'

const Range = z.object({ low: z.number().default(0), high: z.number().default(9) })

function validate({ low, high }) {
  if (low > high) throw new Error('low must not be above high')
}

export const inject = ['settings']

export function apply(ctx) {
  ctx.settings.register('fix-settings-store-validated', Range, { validate })
}
