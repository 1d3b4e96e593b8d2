window['__ModuleLoader__'].load({
  id: 'fix-settings-card',
  factory(require) {
    const { createElement } = require('react')
    const Card = () => createElement('p', null, 'Nothing to set up.')

    function apply(ctx) {
      ctx.slots.inject('settings.plugin.item', () => ctx.slots.register({ name: 'settings.plugin.item', key: 'card' }, Card))
      ctx.slots.inject('plugins.bundle.config', () => ctx.slots.register({ name: 'plugins.bundle.config', key: 'fix-settings-card' }, Card))
    }

    return { inject: ['slots'], apply }
  },
})
