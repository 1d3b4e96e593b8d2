// A bare function. It registers no web provider, so `greet` is all that may be listed.

/** @param {any} ctx */
function* plugin(ctx) {
  ctx.tools.register({
    name: 'greet',
    description: 'Greets.',
    parameters: { type: 'object', properties: {} },
    output: { schema: { type: 'string' }, render: () => [{ type: 'text', text: 'from a function' }] },
    execute: async () => 'hello',
  })
  yield () => console.error('<<cleanup first>>')
  yield () => console.error('<<cleanup second>>')
}
plugin.inject = ['tools']

export default plugin
