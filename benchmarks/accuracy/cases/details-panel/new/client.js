window['__ModuleLoader__'].load({
  id: 'plugin-name',
  factory(require) {
    const { createElement } = require('react')

    return {
      inject: ['slots', 'layout'],
      apply(ctx) {
        function Notes() {
          return createElement('aside', null, 'No notes yet.')
        }
        function open() {
          const sidebar = ctx.get('sidebarRight')
          if (sidebar) sidebar.openTab('plugin-name')
          else ctx.layout.openDetails()
        }
        function Button() {
          return createElement('button', { onClick: open }, 'Notes')
        }
        ctx.slots.inject('sidebar.right.pane.tab', function* () {
          yield ctx.get('sidebarRightTabs').register({ id: 'plugin-name', kind: 'plugin-name', title: () => 'Notes' })
          yield ctx.slots.register({ name: 'sidebar.right.pane.tab', key: 'plugin-name' }, Notes)
        })
        ctx.slots.inject('details', () => ctx.slots.register({ name: 'details', priority: -1 }, Notes))
        const entry = { name: 'conversation.session.header.actions', id: 'plugin-name' }
        ctx.slots.inject(entry.name, () => ctx.slots.register(entry, Button))
      },
    }
  },
})
