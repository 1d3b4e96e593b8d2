// Runs a slash command, as when a user sends it in a conversation.

/**
 * Throws what the command's handler throws.
 * @param {any} root
 * @param {any} agent
 * @param {string} line Such as `/name words`.
 * @param {AbortSignal} signal
 * @returns {Promise<{ outcome: 'worked' | 'declined', kind?: string, text: string }>} No kind where there is no such command.
 */
export async function runCommand(root, agent, line, signal) {
  const answer = await root.get('commands').execute(agent, line, [], signal)
  const { kind, text } = answer?.result ?? answer ?? {}
  return { outcome: kind === 'success' ? 'worked' : 'declined', kind, text: String(text ?? '') }
}
