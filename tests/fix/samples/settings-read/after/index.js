export const inject = ['commands', 'settings']

export function apply(ctx) {
  ctx.commands.register({
    name: 'fix-settings-read',
    description: 'Count the providers.',
    handler: () => ({ kind: 'success', text: `${Object.keys(readHostSettings(ctx.settings, 'llm-pi-ai').providers).length} providers.` }),
  })
}

// Newer hosts have no `settings.get`.
function readHostSettings(settings, namespace) {
  if (settings?.get) return settings.get(namespace)
  return settings?.describe().find((one) => one.ns === namespace)?.value
}
