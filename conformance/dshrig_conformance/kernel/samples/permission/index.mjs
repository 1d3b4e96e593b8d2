export const name = 'dshrig-kernel-permission'
export const inject = ['tools']

/** @param {any} ctx */
export function apply(ctx) {
  for (const tool of ['allowed', 'forbidden']) {
    ctx.tools.register({
      name: tool,
      description: 'Tells that it ran.',
      parameters: { type: 'object', properties: {} },
      output: { schema: { type: 'string' }, render: () => [{ type: 'text', text: 'ran' }] },
      async execute() {
        console.error(`<<ran ${tool}>>`)
        return 'ran'
      },
    })
  }
  ctx.on('tools/pre-execute', async (/** @type {any} */ exec, /** @type {any} */ next) =>
    exec.name === 'forbidden' ? { kind: 'deny', reason: 'The sample forbids it.' } : next(),
  )
}
