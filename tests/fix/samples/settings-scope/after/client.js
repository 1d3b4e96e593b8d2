window['__ModuleLoader__'].load({
  id: 'fix-settings-scope',
  factory() {
    const inject = []

    function apply(ctx) {
      // A host has one of the two.
      ctx.inject(['settingsScope'], applyWithSettings)
      ctx.inject(['configForms'], applyWithSettings)
    }

    function applyWithSettings(ctx) {
      const scope = bindSettingsForm(ctx, { namespace: 'fix-settings-scope' })
      ctx.effect(() => scope.subscribe(() => (document.body.dataset.accent = scope.getSnapshot().value?.accent)))
    }

    // Newer hosts have `configForms` in place of `settingsScope`.
    function bindSettingsForm(ctx, spec) {
      return ctx.get('configForms')?.get(spec.namespace) ?? ctx.get('settingsScope').bind(spec)
    }

    return { inject, apply }
  },
})
