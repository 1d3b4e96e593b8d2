window['__ModuleLoader__'].load({
  id: 'fix-settings-card',
  factory(require) {
    const { createElement } = require('react')
    const Card = () => createElement('p', null, 'Nothing to set up.')

    function apply(ctx) {
      ctx.slots.inject('plugins.bundle.config', () => ctx.slots.register({ name: 'plugins.bundle.config', key: 'fix-settings-card' }, Card))
    }

    return { inject: ['slots'], apply }
  },
})
