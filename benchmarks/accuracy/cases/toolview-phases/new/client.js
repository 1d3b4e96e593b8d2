window['__ModuleLoader__'].load({
  id: 'plugin-name',
  factory(require) {
    const { createElement } = require('react')

    function NoteCard({ block, phase }) {
      if (phase === 'preparing') return createElement('blockquote', null, 'Writing a note')
      const call = 'kind' in block ? block.call : block
      return createElement('blockquote', null, call ? JSON.parse(call.argsRaw).text : 'A note')
    }

    return {
      inject: ['slots'],
      apply(ctx) {
        const entry = { name: 'tool.call.toolview', key: 'plugin_name' }
        ctx.slots.inject(entry.name, () => ctx.slots.register(entry, NoteCard))
      },
    }
  },
})
