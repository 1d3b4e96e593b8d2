window['__ModuleLoader__'].load({
  id: 'fix-current-session',
  factory() {
    function apply(ctx) {
      function onKey(event) {
        const id = ctx.sessions.list.getSnapshot().current
        if (id && event.altKey && event.code === 'KeyI') void navigator.clipboard.writeText(id)
      }
      document.addEventListener('keydown', onKey)
      ctx.effect(() => () => document.removeEventListener('keydown', onKey))
    }

    return { inject: ['sessions'], apply }
  },
})
