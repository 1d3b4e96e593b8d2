window['__ModuleLoader__'].load({
  id: 'plugin-name',
  factory(require) {
    const { createElement } = require('react')

    return {
      inject: ['slots', 'connection', 'remote'],
      apply(ctx) {
        function Page() {
          const home = (ctx.remote.$host ?? ctx.connection.hostDescription.getSnapshot())?.home
          return createElement('p', null, `Home folder: ${home ?? 'unknown'}`)
        }
        const entry = { name: 'settings.section', id: 'plugin-name', label: () => 'Home folder' }
        ctx.slots.inject(entry.name, () => ctx.slots.register(entry, Page))
      },
    }
  },
})
