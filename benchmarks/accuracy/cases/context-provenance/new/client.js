window['__ModuleLoader__'].load({
  id: 'plugin-name',
  factory(require) {
    const { createElement } = require('react')

    function Sources({ useChat }) {
      const nodes = useChat((chat) => chat.legacy.nodes)
      const labels = nodes.filter((node) => node.kind === 'context').map((node) => (node.producer ?? node.provenance).label)
      return createElement('p', null, `Context from: ${labels.join(', ') || 'nowhere'}`)
    }

    return {
      inject: ['slots'],
      apply(ctx) {
        const entry = { name: 'conversation.input.dock', id: 'plugin-name' }
        ctx.slots.inject(entry.name, () => ctx.slots.register(entry, Sources))
      },
    }
  },
})
