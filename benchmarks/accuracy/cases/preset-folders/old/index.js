import { cp } from 'node:fs/promises'
import { join } from 'node:path'
import { resolveDshHome } from '@deepseek-ai/dsh-home-paths'

export async function apply() {
  const folder = join(resolveDshHome(), '.agent-presets', 'plugin-name')
  await cp(new URL('preset', import.meta.url), folder, { recursive: true })
}
