window['__ModuleLoader__'].load({
  id: 'fix-moved-service',
  factory: (require) => ({
    inject: ['sessions', 'slots', 'workspaces'],
    apply(ctx) {
      const workspaces = ctx.get('workspaces')
      const showFirst = () => {
        const [first] = ctx.sessions.list.getSnapshot().ids
        if (ctx.sessions.open) ctx.sessions.open(first); else ctx.get('uiWorkspace').openSession(first)
      }
      window.addEventListener('keydown', async ({ key }) => {
        if (key !== 'F8') return
        await workspaces.create({ path: await (ctx.get('uiWorkspace') ?? workspaces).pickDirectory() })
        ;(ctx.get('uiWorkspace') ?? workspaces).startSession()
      })
      const name = 'conversation.session.header.actions'
      const Button = () => require('react').createElement('button', { onClick: showFirst }, 'First')
      ctx.slots.inject(name, () => ctx.slots.register({ name, id: 'fix-moved-service' }, Button))
    },
  }),
})
