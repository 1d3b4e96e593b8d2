window['__ModuleLoader__'].load({
  id: 'fix-client-runtime',
  factory(require) {
    const { createSnapshotStore } = require('@deepseek-ai/dsh-client-store')
    const clicks = createSnapshotStore(0)
    const count = () => clicks.set(clicks.getSnapshot() + 1)

    function apply(ctx) {
      document.addEventListener('click', count)
      ctx.effect(() => () => document.removeEventListener('click', count))
    }

    return { apply }
  },
})
