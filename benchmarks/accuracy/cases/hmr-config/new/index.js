import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { resolveDshHome } from '@deepseek-ai/dsh-home-paths'

export const inject = ['commands']

export async function apply(ctx) {
  const file = join(resolveDshHome(), 'plugin-name.txt')
  let motto
  async function refresh() {
    motto = await readFile(file, 'utf8').catch(() => 'No motto is set.')
  }
  await refresh()
  // The host mounts hmr only after the rows have started.
  ctx.inject(['hmr'], async (scope) => {
    const { hmr } = scope
    const stop = await (hmr.watchConfig ? hmr.watchConfig(file, refresh) : hmr.registerConfig(file, refresh))
    scope.effect(() => stop)
  })
  ctx.commands.register({
    name: 'plugin-name',
    description: 'Show the motto, which follows edits to its file.',
    handler: () => ({ kind: 'success', text: motto }),
  })
}
