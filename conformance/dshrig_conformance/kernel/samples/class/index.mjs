// Has the protocol of Cordis's Service without importing it, so that no adapter has to install anything.

export default class Greeter {
  static inject = ['tools', 'systemPrompt']

  /** @param {any} ctx */
  constructor(ctx) {
    this.ctx = ctx
    this.steps = ['constructor']
    ctx.reflect.provide('kernelGreeter', this)
    Reflect.set(this, Symbol.for('cordis.initHooks'), [() => this.steps.push('hook')])
  }

  async *[Symbol.for('cordis.init')]() {
    this.steps.push('init')
    this.ctx.systemPrompt.section({ name: 'kernel:part', order: 100, text: 'An ordinary section.' })
    this.ctx.systemPrompt.section({ name: 'kernel:all', order: 200, text: 'The whole prompt.', complete: true })
    this.ctx.tools.register({
      name: 'steps',
      description: 'Tells how the class was started.',
      parameters: { type: 'object', properties: {} },
      output: { schema: { type: 'string' }, render: () => [{ type: 'text', text: this.steps.join(' ') }] },
      execute: async () => 'told',
    })
    yield () => console.error('<<cleanup init>>')
  }
}
