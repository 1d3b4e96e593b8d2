export const inject = ['commands', 'settings']

const MODES = { compact: 'folded', normal: 'shown in full' }

export function apply(ctx) {
  ctx.commands.register({
    name: 'plugin-name',
    description: "Say how the chat shows a turn's work.",
    handler() {
      const { transcriptView } = ctx.settings.describe().find(({ ns }) => ns === 'ui-chat').value
      return { kind: 'success', text: `A turn's work is ${MODES[transcriptView]}.` }
    },
  })
}
