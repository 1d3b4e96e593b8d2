window['__ModuleLoader__'].load({
  id: 'plugin-name',
  factory(require) {
    const { createElement } = require('react')

    function Strip({ sessionId, useSessionPendingInteraction, useSessionStatus }) {
      const waiting = useSessionStatus
        ? useSessionStatus((statuses) => Boolean(statuses.get(sessionId)?.pendingInteraction))
        : useSessionPendingInteraction((pending) => pending.has(sessionId))
      return createElement('small', null, waiting ? 'The agent is waiting for you.' : 'Nothing needs your answer.')
    }

    return {
      inject: ['slots'],
      apply(ctx) {
        const entry = { name: 'conversation.input.dock', id: 'plugin-name' }
        ctx.slots.inject(entry.name, () => ctx.slots.register(entry, Strip))
      },
    }
  },
})
