window['__ModuleLoader__'].load({
  id: 'plugin-name',
  factory(require) {
    const { createElement } = require('react')

    function Notes() {
      return createElement('aside', null, 'No notes yet.')
    }

    return {
      inject: ['slots', 'layout'],
      apply(ctx) {
        function Button() {
          return createElement('button', { onClick: () => ctx.layout.openDetails() }, 'Notes')
        }
        ctx.slots.inject('details', () => ctx.slots.register({ name: 'details', priority: -1 }, Notes))
        const entry = { name: 'conversation.session.header.actions', id: 'plugin-name' }
        ctx.slots.inject(entry.name, () => ctx.slots.register(entry, Button))
      },
    }
  },
})
