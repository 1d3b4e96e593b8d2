window['__ModuleLoader__'].load({
  id: 'plugin-name',
  factory(require) {
    const { createElement } = require('react')
    const { UserTextRun, projectUserText } = require('@deepseek-ai/dsh-client-ui-primitives')

    function LastPrompt({ useChat }) {
      const last = useChat((chat) => chat.legacy.nodes.findLast((node) => node.kind === 'user'))
      const text = last?.content.find((block) => block.type === 'text')?.text
      if (!text) return null
      return createElement('p', null, UserTextRun ? createElement(UserTextRun, { text }) : projectUserText(text, [], []))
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
