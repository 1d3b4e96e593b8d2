window['__ModuleLoader__'].load({
  id: 'fix-open-session',
  factory() {
    function apply(ctx) {
      function onKey(event) {
        const [first] = ctx.sessions.list.getSnapshot().ids
        if (first && event.altKey && event.code === 'Digit1') ctx.sessions.open(first)
      }
      document.addEventListener('keydown', onKey)
      ctx.effect(() => () => document.removeEventListener('keydown', onKey))
    }

    return { inject: ['sessions'], apply }
  },
})
