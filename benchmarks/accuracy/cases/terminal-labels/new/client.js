window['__ModuleLoader__'].load({
  id: 'plugin-name',
  factory(require) {
    const { createElement } = require('react')
    const { TerminalBlock } = require('@deepseek-ai/dsh-client-ui-primitives')

    const labels = {
      commandLine: (line) => `Command line ${line}`,
      noExitCode: 'No exit code',
      signal: (signal) => `Signal ${signal}`,
      exitCode: (code) => `Exit code ${code}`,
      running: 'Running',
      failed: 'Failed',
      done: 'Done',
      copy: 'Copy',
      copied: 'Copied',
      noOutput: 'No output',
      collapse: 'Less',
      collapseAria: 'Show less',
      expand: (hidden) => `${hidden} more`,
      expandAria: (hidden) => `Show ${hidden} more lines`,
    }

    function Tips() {
      return createElement(TerminalBlock, { command: 'git status --short', output: ' M README.md', exitCode: 0, labels })
    }

    return {
      inject: ['slots'],
      apply(ctx) {
        const entry = { name: 'settings.section', id: 'plugin-name', label: () => 'Shell tips' }
        ctx.slots.inject(entry.name, () => ctx.slots.register(entry, Tips))
      },
    }
  },
})
