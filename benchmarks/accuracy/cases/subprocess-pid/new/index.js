export const inject = ['commands', 'subprocess']

export function apply(ctx) {
  const runs = new Map()
  ctx.commands.register({
    name: 'plugin-name',
    description: "Check the workspace's Git objects in the background, and list the checks so far.",
    handler({ agent }) {
      const handle = ctx.subprocess.spawn({
        argv: ['git', 'fsck'],
        cwd: agent.session.header.cwd,
        stdio: { stdin: 'ignore', stdout: { maxBytes: 4096 }, stderr: { maxBytes: 4096 } },
        graceMs: 1000,
      })
      const id = runs.size + 1
      runs.set(id, 'running')
      handle.done.then(
        ({ exitCode }) => runs.set(id, `exit code ${exitCode}`),
        (error) => runs.set(id, error.message),
      )
      return { kind: 'success', text: Array.from(runs, ([run, state]) => `Check ${run}: ${state}`).join('\n') }
    },
  })
}
