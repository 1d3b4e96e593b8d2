window['__ModuleLoader__'].load({
  id: 'plugin-name',
  factory(require) {
    const { createElement } = require('react')
    const { IconSparkle16 } = require('@deepseek-ai/dsh-client-ui-primitives')

    function Badge() {
      return createElement('span', { title: 'Tips are on' }, createElement(IconSparkle16))
    }

    return {
      inject: ['slots'],
      apply(ctx) {
        const entry = { name: 'sidebar.footer.action', id: 'plugin-name' }
        ctx.slots.inject(entry.name, () => ctx.slots.register(entry, Badge))
      },
    }
  },
})
