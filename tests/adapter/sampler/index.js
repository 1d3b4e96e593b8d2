// Its tool `run` evaluates what a test sends, with the plugin's context in reach.
import { createRequire } from 'node:module'
import { defineTool } from '@deepseek-ai/dsh-tools'

const AsyncFunction = (async () => {}).constructor

export const inject = ['tools', 'systemPrompt', 'web', 'llm', 'userQuestions', 'clat', 'fs', 'shell', 'sessions']

export async function apply(ctx, config) {
  const tool = (name, execute) =>
    ctx.tools.register(
      defineTool({
        name,
        description: name,
        parameters: { code: { type: 'string' } },
        output: { schema: { type: 'json' }, render: () => [{ type: 'text', text: 'done' }] },
        execute,
      }),
    )
  const evaluate = async (code, exec) =>
    new AsyncFunction('ctx', 'config', 'exec', 'tool', 'require', code)(ctx, config, exec, tool, createRequire(import.meta.url))
  if (!config.withoutTool) tool('run', async ({ code }, exec) => ({ value: (await evaluate(code, exec)) ?? null }))
  if (config.atStart) await evaluate(config.atStart)
}
