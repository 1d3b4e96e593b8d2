window['__ModuleLoader__'].load({
  id: 'plugin-name',
  factory(require) {
    const { createElement } = require('react')
    const { projectUserText } = require('@deepseek-ai/dsh-client-ui-primitives')

    function LastPrompt({ useChat }) {
      const last = useChat((chat) => chat.legacy.nodes.findLast((node) => node.kind === 'user'))
      const text = last?.content.find((block) => block.type === 'text')?.text
      return text ? createElement('p', null, projectUserText(text, [], [])) : null
    }

    return {
      inject: ['slots'],
      apply(ctx) {
        const entry = { name: 'conversation.input.dock', id: 'plugin-name' }
        ctx.slots.inject(entry.name, () => ctx.slots.register(entry, LastPrompt))
      },
    }
  },
})
