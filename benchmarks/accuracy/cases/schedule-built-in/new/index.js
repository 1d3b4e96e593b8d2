import * as schedule from '@deepseek-ai/dsh-schedule'

export const inject = ['systemPrompt']

export function apply(ctx) {
  // Where it is a service, the host mounts it.
  if (!schedule.default) ctx.plugin(schedule)
  ctx.systemPrompt.section({ name: 'plugin-name', order: 5000, text: 'Offer a reminder when the user names a deadline.' })
}
