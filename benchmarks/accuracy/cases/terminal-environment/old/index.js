import { SubprocessRuntime } from '@deepseek-ai/dsh-subprocess'
import { LocalSubprocessRuntime } from '@deepseek-ai/dsh-subprocess-local'

// Runs every program with the same locale.
export default class PlainLocale extends SubprocessRuntime {
  constructor(ctx) {
    super(ctx)
    this.local = new LocalSubprocessRuntime(ctx.isolate('subprocess'))
  }

  resolveExecutable(command, env, signal) {
    return this.local.resolveExecutable(command, env, signal)
  }

  spawn(spec) {
    return this.local.spawn({ ...spec, env: { ...spec.env, LC_ALL: 'C.UTF-8' } })
  }

  spawnTerminal(spec) {
    return this.local.spawnTerminal({ ...spec, env: { ...spec.env, LC_ALL: 'C.UTF-8' } })
  }
}
