window['__ModuleLoader__'].load({
  id: 'plugin-name',
  factory(require) {
    const { createElement } = require('react')

    function Stats() {
      return createElement('span', null, 'Focus mode')
    }

    return {
      inject: ['slots'],
      apply(ctx) {
        // Takes the place of the host's statistics.
        const entry = { name: 'conversation.composer.dock', id: 'stats', priority: -1 }
        ctx.slots.inject(entry.name, () => ctx.slots.register(entry, Stats))
      },
    }
  },
})
