export const inject = ['commands', 'jobs']

function run() {
  const { promise: done, resolve } = Promise.withResolvers()
  const timer = setTimeout(resolve, 25 * 60_000, { status: 'completed' })
  function cancel() {
    clearTimeout(timer)
    resolve({ status: 'killed' })
  }
  return { done, cancel }
}

export function apply(ctx) {
  let count = 0
  ctx.jobs.attachController('plugin-name')
  ctx.commands.register({
    name: 'plugin-name',
    description: 'Start a focus timer as a background job.',
    handler() {
      ctx.jobs.start({ kind: 'plugin_name', label: 'Focus timer', run })
      count += 1
      return { kind: 'success', text: `Timer ${count} is running.` }
    },
  })
  ctx.commands.register({
    name: 'plugin-name-stop',
    description: 'Stop the latest focus timer.',
    handler() {
      if (!count) return { kind: 'error', text: 'No timer was started.' }
      ctx.jobs.kill(`plugin_name-${count}`)
      return { kind: 'success', text: `Timer ${count} is stopped.` }
    },
  })
}
