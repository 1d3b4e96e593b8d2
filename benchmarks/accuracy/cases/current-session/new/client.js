window['__ModuleLoader__'].load({
  id: 'plugin-name',
  factory() {
    return {
      inject: ['sessions', 'uiSession'],
      apply(ctx) {
        // Alt+I copies the id of the open conversation.
        function onKey(event) {
          if (!event.altKey || event.code !== 'KeyI') return
          const { current } = ctx.uiSession
          const id = current ? current.getSnapshot().key : ctx.sessions.list.getSnapshot().current
          if (id) void navigator.clipboard.writeText(id)
        }
        ctx.effect(() => {
          document.addEventListener('keydown', onKey)
          return () => document.removeEventListener('keydown', onKey)
        })
      },
    }
  },
})
