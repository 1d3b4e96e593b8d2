export const inject = ['systemPrompt', 'tools']

const ADVICE = 'To review many files, call `tools.workflow` from your program, with one agent for each file.'

export function apply(ctx) {
  ctx.systemPrompt.section({
    name: 'plugin-name',
    order: 500,
    text: ({ scope }) => (ctx.tools.get('run_code', scope) ? ADVICE : ''),
  })
}
