import z from '@deepseek-ai/schemastery'

const Greeting = z.object({ word: z.string().default('Hello'), uses: z.natural().default(0) })

export const inject = ['commands', 'settings']

export function apply(ctx) {
  const scope = ctx.settings.register('fix-settings-store', Greeting)
  ctx.commands.register({
    name: 'fix-settings-store',
    description: 'Greet, and count it.',
    async handler() {
      const uses = scope.get().uses + 1
      const seen = new Promise((resolve) => {
        const stop = scope.watch((next) => resolve([stop(), next.uses][1]))
      })
      await scope.update({ uses })
      if ((await seen) !== ctx.settings.get('fix-settings-store').uses) throw new TypeError('The count was not kept.')
      return { kind: 'success', text: scope.get().word }
    },
  })
}
