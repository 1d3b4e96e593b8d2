import { spawn } from 'node:child_process'
import { readFileSync } from 'node:fs'
import path from 'node:path'
import { setImmediate as tick } from 'node:timers/promises'
import { pathToFileURL } from 'node:url'
import { llm, userQuestions } from './asking.mjs'
import { agents, changeContext, clat, fs, sessions, shell } from './bridge.mjs'
import { cleanupsOf, makeContext, services, undo } from './context.mjs'
import { fail, has } from './faults.mjs'
import { getPrompt, listPrompts, systemPrompt } from './prompt.mjs'
import { callTool, listTools, running, tools, web } from './tools.mjs'
import { client, listen } from './wire.mjs'

const [folder, ...files] = process.argv.slice(2, 5)
const [given, hints] = files.map((file) => JSON.parse(readFileSync(file, 'utf8')))
Object.assign(services, { tools, systemPrompt, llm, userQuestions, web, clat, fs, shell, sessions, agents })
/** @type {(() => unknown)[]} */
const owned = []
/** @type {object | undefined} */
let earlyListing

/** @param {any} plugin */
function configFor({ Config }) {
  if (!Config) return given
  if (has('ignores-invalid-config') && Config['~standard'].validate(given).issues) return given
  const config = Config(given)
  if (has('drops-defaults')) return given
  return has('drops-config') ? Config({}) : config
}

/** @type {(plugin: any, ctx: object, config: object) => Promise<(() => unknown)[]>} */
async function start(plugin, ctx, config) {
  if (typeof plugin !== 'function') {
    const cleanups = await cleanupsOf(plugin.apply(ctx, config))
    return has('drops-returned-cleanup') ? [] : cleanups
  }
  if (!String(plugin).startsWith('class')) {
    if (has('skips-functions')) return []
    const cleanups = await cleanupsOf(plugin(ctx, config))
    return has('drops-yielded-cleanup') ? cleanups.slice(1) : cleanups
  }
  const instance = new plugin(ctx, config)
  if (!has('skips-init-hooks')) for (const hook of instance[Symbol.for('cordis.initHooks')]) hook()
  const cleanups = await cleanupsOf(instance[Symbol.for('cordis.init')]())
  return has('drops-init-cleanup') ? [] : cleanups
}

async function load() {
  const module = await import(pathToFileURL(path.join(folder, 'index.mjs')).href)
  const plugin = module.default ?? module
  const absent = plugin.inject.filter((/** @type {string} */ name) => !(name in services))
  if (absent.length > 0 && has('stays-pending')) return
  if (absent.length > 0) fail('MISSING', `The plugin needs ${absent}.`)
  const started = start(plugin, makeContext(owned), configFor(plugin))
  // What a listing that does not wait for `apply` would see, without the race.
  if (has('lists-early') && typeof plugin !== 'function') earlyListing = listTools(hints)
  owned.push(...(await started))
}

function leaveProcess() {
  const idler = path.join(import.meta.dirname, 'idler.mjs')
  spawn(process.execPath, [idler], { stdio: 'ignore', detached: true }).unref()
}

async function shutDown() {
  const isBusy = running.size > 0
  if (has('leaves-a-late-child')) leaveProcess()
  if (!has('no-abort-at-shutdown')) for (const controller of running.values()) controller.abort()
  await tick()
  await undo(owned, !has('shuts-down-forwards'))
  if (has('stays-for-a-call') && isBusy) setTimeout(() => {}, 120_000)
}

await load()
if (has('leaves-a-child')) leaveProcess()
listen(
  {
    initialize({ protocolVersion, capabilities }) {
      client.capabilities = capabilities
      const offered = has('hides-prompts') ? { tools: {} } : { tools: {}, prompts: {} }
      return { protocolVersion, capabilities: offered, serverInfo: { name: 'small', version: '1' } }
    },
    ping: () => ({}),
    'tools/list': () => earlyListing ?? listTools(hints),
    'tools/call': callTool,
    'prompts/list': listPrompts,
    'prompts/get': getPrompt,
    'notifications/cancelled': ({ requestId }) => running.get(requestId)?.abort(),
    'io.artec.clat/context/changed': changeContext,
  },
  shutDown,
)
