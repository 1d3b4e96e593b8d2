window['__ModuleLoader__'].load({
  id: 'fix-client-runtime',
  factory(require) {
    const { createSnapshotStore } = requireStores()
    const clicks = createSnapshotStore(0)
    const count = () => clicks.set(clicks.getSnapshot() + 1)

    function apply(ctx) {
      document.addEventListener('click', count)
      ctx.effect(() => () => document.removeEventListener('click', count))
    }

    // The stores have a module of their own on newer hosts.
    function requireStores() {
      try {
        return require('@deepseek-ai/dsh-client-store')
      } catch {
        return require('@deepseek-ai/dsh-client-runtime/client')
      }
    }

    return { apply }
  },
})
