export const inject = ['systemPrompt']

export function apply(ctx) {
  ctx.systemPrompt.section({ name: 'plugin-name', order: 5000, text: 'Offer a reminder when the user names a deadline.' })
}
