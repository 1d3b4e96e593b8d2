export const inject = ['commands', 'settings']

export function apply(ctx) {
  ctx.commands.register({
    name: 'fix-settings-read',
    description: 'Count the providers.',
    handler: () => ({ kind: 'success', text: `${Object.keys(ctx.settings.get('llm-pi-ai').providers).length} providers.` }),
  })
}
