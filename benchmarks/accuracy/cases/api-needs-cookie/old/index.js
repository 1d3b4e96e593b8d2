import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'

export const inject = ['commands', 'webServer']

export function apply(ctx) {
  ctx.commands.register({
    name: 'plugin-name',
    description: 'Save an archive of this conversation in its workspace.',
    async handler({ agent: { session } }) {
      const origin = `http://127.0.0.1:${ctx.webServer.port}`
      const response = await fetch(`${origin}/api/session.export?sessionId=${session.id}`)
      if (!response.ok) return { kind: 'error', text: `The export failed with status ${response.status}.` }
      await writeFile(join(session.header.cwd, 'plugin-name.zip'), await response.bytes())
      return { kind: 'success', text: 'Saved plugin-name.zip.' }
    },
  })
}
