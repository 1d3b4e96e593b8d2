window['__ModuleLoader__'].load({
  id: 'plugin-name',
  factory() {
    return {
      inject: ['commandUi'],
      apply(ctx) {
        const description = 'Set the title of this tab'
        // The hosts that call it came with this method.
        const isCalled = 'hostDescription' in ctx.commandUi
        ctx.effect(() => ctx.commandUi.register({
          name: 'plugin-name',
          description: isCalled ? () => description : description,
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
