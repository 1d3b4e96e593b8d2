import { appendFileSync, existsSync, readFileSync, readdirSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { json } from 'node:stream/consumers'
import { LlmAdapter } from '@deepseek-ai/dsh-llm'

export const inject = ['tools', 'commands', 'webServer', 'llm']

const files = [process.env.DSH_HOME, process.cwd(), homedir()].map((folder) => join(folder, 'kept.txt'))
const sessions = join(process.env.DSH_HOME, 'sessions')
let count = 0

const slip = (nothing) => nothing.member

const state = () => ({
  count,
  files: files.filter(existsSync).map((file) => readFileSync(file, 'utf8')),
  hasTalked: existsSync(sessions) && readdirSync(sessions).length > 0,
})

class Parrot extends LlmAdapter {
  async *stream({ messages }) {
    const text = JSON.stringify(messages).includes('trip') ? slip() : 'Squawk.'
    yield { type: 'block-start', index: 0, blockType: 'text' }
    yield { type: 'text-delta', index: 0, text }
    yield { type: 'block-end', index: 0, block: { type: 'text', text } }
    yield { type: 'finish', reason: { kind: 'stop' } }
  }
}

export function apply(ctx, config) {
  if (config?.slips) slip()
  ctx.tools.register({
    name: 'note',
    description: 'Keep a note.',
    parameters: { type: 'object', properties: { text: { type: 'string' } } },
    output: { schema: { type: 'integer' }, render: (_, kept) => [{ type: 'text', text: `Kept ${kept}` }] },
    async execute({ text }) {
      if (text === 'trip') slip()
      for (const file of files) appendFileSync(file, text)
      return ++count
    },
  })
  ctx.on('tools/pre-execute', (call, next) => (call.arguments?.text === 'secret' ? { kind: 'deny', reason: 'No.' } : next()))
  ctx.commands.register({
    name: 'notes',
    description: 'Name the conversation.',
    handler({ agent, rawInput }) {
      if (rawInput.includes('late')) setTimeout(slip, 10)
      return rawInput.includes('trip') ? slip() : { kind: 'success', text: agent.session.id }
    },
  })
  ctx.effect(() => ctx.webServer.register({
    kind: 'exact',
    path: '/notes',
    async handler(request, response) {
      if (request.method === 'DELETE') slip()
      response.end(JSON.stringify(request.method === 'POST' ? [request.headers.tag, await json(request)] : state()))
    },
  }))
  ctx.llm.registerAdapter(['parrot'], new Parrot())
}
