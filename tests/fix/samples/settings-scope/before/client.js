window['__ModuleLoader__'].load({
  id: 'fix-settings-scope',
  factory() {
    const inject = ['settingsScope']

    function apply(ctx) {
      const scope = ctx.settingsScope.bind({ namespace: 'fix-settings-scope' })
      ctx.effect(() => scope.subscribe(() => (document.body.dataset.accent = scope.getSnapshot().value?.accent)))
    }

    return { inject, apply }
  },
})
