import z from 'schemastery'

export const inject = ['commands']
export const Config = z.object({ text: z.string().default('schemastery') })

export function apply(ctx, { text }) {
  ctx.commands.register({ name: 'fix-hosts-library', description: 'Greet.', handler: () => ({ kind: 'success', text }) })
}
