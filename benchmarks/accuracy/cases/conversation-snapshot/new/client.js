window['__ModuleLoader__'].load({
  id: 'plugin-name',
  factory(require) {
    const { createElement } = require('react')

    function PromptCount({ useSession, useChat }) {
      const nodes = useChat ? useChat((chat) => chat.legacy.nodes) : useSession((snapshot) => snapshot.nodes)
      return createElement('small', null, `Prompts: ${nodes.filter(({ kind }) => kind === 'user').length}`)
    }

    return {
      inject: ['slots'],
      apply(ctx) {
        const entry = { name: 'conversation.session.header.actions', id: 'plugin-name' }
        ctx.slots.inject(entry.name, () => ctx.slots.register(entry, PromptCount))
      },
    }
  },
})
