window['__ModuleLoader__'].load({
  id: 'plugin-name',
  factory(require) {
    const { createElement, useEffect, useState } = require('react')

    return {
      inject: ['slots', 'connection'],
      apply(ctx) {
        async function countProviders() {
          const { result } = await ctx.connection.api.llm.providers({})
          return result.ok ? result.value.providers.length : 0
        }
        function Page() {
          const [count, setCount] = useState()
          useEffect(() => {
            countProviders().then(setCount, () => setCount(undefined))
          }, [])
          return createElement('p', null, `Providers: ${count ?? '…'}`)
        }
        const entry = { name: 'settings.section', id: 'plugin-name', label: () => 'Providers' }
        ctx.slots.inject(entry.name, () => ctx.slots.register(entry, Page))
      },
    }
  },
})
