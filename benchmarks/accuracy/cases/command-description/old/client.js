window['__ModuleLoader__'].load({
  id: 'plugin-name',
  factory() {
    return {
      inject: ['commandUi'],
      apply(ctx) {
        ctx.effect(() => ctx.commandUi.register({
          name: 'plugin-name',
          description: 'Set the title of this tab',
          available: () => true,
          ui: {
            kind: 'popupSelect',
            options: async () => [{ id: 'work', label: 'Work' }, { id: 'play', label: 'Play' }],
            onSelect: async ({ label }) => { document.title = label },
          },
        }))
      },
    }
  },
})
