import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'

export const inject = ['commands', 'connection', 'webServer']

async function signIn(connection, origin) {
  if (!connection.authenticatedUrl) return {}
  const response = await fetch(connection.authenticatedUrl(origin), { redirect: 'manual' })
  return { cookie: response.headers.get('set-cookie').split(';')[0] }
}

export function apply(ctx) {
  ctx.commands.register({
    name: 'plugin-name',
    description: 'Save an archive of this conversation in its workspace.',
    async handler({ agent: { session } }) {
      const origin = `http://127.0.0.1:${ctx.webServer.port}`
      const headers = await signIn(ctx.connection, origin)
      const response = await fetch(`${origin}/api/session.export?sessionId=${session.id}`, { headers })
      if (!response.ok) return { kind: 'error', text: `The export failed with status ${response.status}.` }
      await writeFile(join(session.header.cwd, 'plugin-name.zip'), await response.bytes())
      return { kind: 'success', text: 'Saved plugin-name.zip.' }
    },
  })
}
