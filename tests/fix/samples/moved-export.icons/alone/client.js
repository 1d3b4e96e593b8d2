window['__ModuleLoader__'].load({
  id: 'fix-moved-export-icons',
  factory: (require) => {
    const { createElement: h } = require('react')
    const ui = require('@deepseek-ai/dsh-client-ui-primitives')
    const { IconBranchOutlineRegular: IconBranchOutline16 } = ui
    const Badge = () => h('span', null, h(IconBranchOutline16), h(ui.IconCheckOutlineRegular, { size: 14, className: 'done' }))
    return {
      inject: ['slots'],
      apply(ctx) {
        const name = 'conversation.session.header.actions'
        ctx.slots.inject(name, () => ctx.slots.register({ name, id: 'fix-moved-export-icons' }, Badge))
      },
    }
  },
})
