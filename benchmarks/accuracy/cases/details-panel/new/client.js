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
        function open() {
          const sidebar = ctx.get('sidebarRight')
          if (sidebar) sidebar.openTab('plugin-name')
          else ctx.layout.openDetails()
        }
        function Button() {
          return createElement('button', { onClick: open }, 'Notes')
        }
        ctx.inject(['sidebarRightTabs'], (scope) => {
          const tab = { name: 'sidebar.right.pane.tab', key: 'plugin-name' }
          scope.effect(() => scope.sidebarRightTabs.register({ id: tab.key, kind: tab.key, title: () => 'Notes' }))
          scope.slots.inject(tab.name, () => scope.slots.register(tab, Notes))
        })
        ctx.slots.inject('details', () => ctx.slots.register({ name: 'details', priority: -1 }, Notes))
        const entry = { name: 'conversation.session.header.actions', id: 'plugin-name' }
        ctx.slots.inject(entry.name, () => ctx.slots.register(entry, Button))
      },
    }
  },
})
