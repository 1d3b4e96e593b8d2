export const inject = ['commands', 'llm']

export function apply(ctx) {
  ctx.commands.register({
    name: 'plugin-name',
    description: 'Suggest a DeepSeek model to start with.',
    async handler() {
      const [first] = await ctx.llm.listModels('deepseek-official')
      return { kind: 'success', text: first ? `Start with ${first.name}.` : 'Set a DeepSeek key first.' }
    },
  })
}
