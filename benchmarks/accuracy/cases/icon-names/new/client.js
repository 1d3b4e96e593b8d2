window['__ModuleLoader__'].load({
  id: 'plugin-name',
  factory(require) {
    const { createElement } = require('react')
    const primitives = require('@deepseek-ai/dsh-client-ui-primitives')
    const Sparkle = primitives.IconSparkleMedium ?? primitives.IconSparkle16

    function Badge() {
      return createElement('span', { title: 'Tips are on' }, createElement(Sparkle))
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
