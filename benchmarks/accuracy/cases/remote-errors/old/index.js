import { TypertLookupFailure } from '@deepseek-ai/dsh-typert-protocol'

export const inject = ['commands', 'typertGateway']

function isUnknownSession(error) {
  return error instanceof TypertLookupFailure && error.failure.code === 'session-not-found'
}

export function apply(ctx) {
  ctx.commands.register({
    name: 'plugin-name',
    description: 'Count the commands of a conversation, by default this one.',
    input: { hint: 'conversation id' },
    async handler({ agent, rawInput }) {
      const args = { agentId: rawInput.trim() || agent.id }
      try {
        const commands = await ctx.typertGateway.invoke({ namespace: 'commands', method: 'list', args })
        return { kind: 'success', text: `Commands: ${commands.length}` }
      } catch (error) {
        if (isUnknownSession(error)) return { kind: 'error', text: 'There is no such conversation.' }
        throw error
      }
    },
  })
}
