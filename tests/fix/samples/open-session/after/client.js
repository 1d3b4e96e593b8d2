window['__ModuleLoader__'].load({
  id: 'fix-open-session',
  factory() {
    function apply(ctx) {
      function onKey(event) {
        const [first] = ctx.sessions.list.getSnapshot().ids
        if (first && event.altKey && event.code === 'Digit1') showSession(ctx, first)
      }
      document.addEventListener('keydown', onKey)
      ctx.effect(() => () => document.removeEventListener('keydown', onKey))
    }

    // Newer hosts open a session through `uiWorkspace`.
    function showSession(ctx, id) {
      const sessions = ctx.get('sessions')
      if (sessions?.open) sessions.open(id)
      else ctx.get('uiWorkspace').openSession(id)
    }

    return { inject: ['sessions'], apply }
  },
})
