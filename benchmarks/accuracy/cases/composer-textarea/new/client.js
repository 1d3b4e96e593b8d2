window['__ModuleLoader__'].load({
  id: 'plugin-name',
  factory(require) {
    const { createElement } = require('react')

    const SNIPPET = 'Explain your reasoning step by step. '

    function Button({ useInput, inputActions }) {
      const draft = useInput((input) => input.draft)
      const insert = () => inputActions.setDraft(draft + SNIPPET)
      return createElement('button', { type: 'button', onClick: insert }, 'Step by step')
    }

    return {
      inject: ['slots'],
      apply(ctx) {
        const entry = { name: 'conversation.input.left', id: 'plugin-name' }
        ctx.slots.inject(entry.name, () => ctx.slots.register(entry, Button))
      },
    }
  },
})
