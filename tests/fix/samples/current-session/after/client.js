window['__ModuleLoader__'].load({
  id: 'fix-current-session',
  factory() {
    function apply(ctx) {
      function onKey(event) {
        const id = currentSessionOf(ctx.sessions.list.getSnapshot())
        if (id && event.altKey && event.code === 'KeyI') void navigator.clipboard.writeText(id)
      }
      document.addEventListener('keydown', onKey)
      ctx.effect(() => () => document.removeEventListener('keydown', onKey))
    }

    // On newer hosts, the open session is the one that the main view retains.
    function currentSessionOf(list) {
      const isOpen = (session) => session.retainedBy?.mainView > 0
      return list?.current ?? Object.values(list?.byId ?? {}).find(isOpen)?.id
    }

    return { inject: ['sessions'], apply }
  },
})
