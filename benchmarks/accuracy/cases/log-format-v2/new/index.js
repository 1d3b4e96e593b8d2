import { cp, readdir } from 'node:fs/promises'
import { join } from 'node:path'
import { resolveDshHome } from '@deepseek-ai/dsh-home-paths'
import { SESSION_FORMAT_VERSION } from '@deepseek-ai/dsh-session'

export const inject = ['commands', 'sessions']

const LOG = SESSION_FORMAT_VERSION ? `session.v${SESSION_FORMAT_VERSION}.jsonl.zstd` : 'session.jsonl.zstd'

export function apply(ctx) {
  ctx.commands.register({
    name: 'plugin-name',
    description: "Back up this conversation's stored log.",
    async handler({ agent: { session } }) {
      await ctx.sessions.flush(session)
      const root = join(resolveDshHome(), 'sessions')
      const files = await readdir(root, { recursive: true })
      const log = files.find((file) => file.endsWith(join(session.id, LOG)))
      if (!log) return { kind: 'error', text: 'This conversation is not stored yet.' }
      await cp(join(root, log), join(resolveDshHome(), 'plugin-name', log))
      return { kind: 'success', text: 'The log is backed up.' }
    },
  })
}
