window['__ModuleLoader__'].load({
  id: 'plugin-name',
  factory(require) {
    const { createElement } = require('react')

    function Board() {
      return createElement('main', null, 'Nothing is pinned yet.')
    }

    return {
      inject: ['slots', 'layout'],
      apply(ctx) {
        let close
        function toggle() {
          if (close) {
            close()
            close = undefined
          } else {
            const name = ctx.layout.selectPanel ? 'main.conversation' : 'conversation'
            close = ctx.slots.register({ name, priority: -1 }, Board)
          }
        }
        function Button() {
          return createElement('button', { onClick: toggle }, 'Board')
        }
        const entry = { name: 'sidebar.footer.action', id: 'plugin-name' }
        ctx.slots.inject(entry.name, () => ctx.slots.register(entry, Button))
      },
    }
  },
})
