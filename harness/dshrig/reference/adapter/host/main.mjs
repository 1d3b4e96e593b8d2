// The minimal host: real Cordis, DSH's own tools, systemPrompt and web, and one plugin.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fibersOf, injectOf, onLog, transitionOf } from '../../../internals.mjs'
import { Bridge } from './bridge.mjs'
import { adoptErrorClass, note } from './failures.mjs'
import { listen, send } from './link.mjs'
import { mountRows } from './mount.mjs'
import { hostPackages } from './packages.mjs'
import { watchPermissions } from './permissions.mjs'
import { servePrompts } from './prompts.mjs'
import { readRows } from './rows.mjs'
import { BRIDGED, provideServices } from './services.mjs'
import { serveTools } from './tools.mjs'
import { webTools } from './web.mjs'

// Of the supervisor's grace, what aborted calls get before the disposers run.
const UNWIND_MS = 300

/** @type {any[]} */
const mounted = []
/** @type {Record<string, import('./link.mjs').Handler>} */
const handlers = { start }

/**
 * @param {import('./packages.mjs').Packages} packages
 * @param {any} root
 * @param {unknown} webConfig
 */
async function mountHost({ cordis, timer, systemPrompt, tools, toolRunner, timeouts, web }, root, webConfig) {
  onLog(root, (entry) => process.stderr.write(`[${entry.name}] ${entry.type}: ${cordis.Logger.format({ colors: false }, entry)}\n`), true)
  await root.plugin(timer.default)
  await root.plugin(systemPrompt.default, { includeHarnessIdentity: false })
  await root.plugin(tools.default)
  if (toolRunner) await root.plugin(toolRunner)
  await root.plugin(timeouts)
  await root.plugin(web.default, webConfig ?? {})
}

/** @param {{ folder: string, kit: any, project: string | null }} orders */
async function start({ folder, kit, project }) {
  const packages = await hostPackages(folder)
  adoptErrorClass(packages.llm.HarnessError)
  const root = new packages.cordis.Context()
  root.provide('dshHomePath', (/** @type {string[]} */ ...steps) => join(process.env.DSH_HOME ?? '', ...steps))
  const pluginFolder = join(folder, 'node_modules', kit.name)
  const { rows, webConfig } = readRows(packages, root, pluginFolder, kit)
  await mountHost(packages, root, webConfig)

  const bridge = new Bridge(project)
  provideServices(root, bridge)
  const web = webTools(packages, root)
  const tools = serveTools(root, kit.settings.toolHints, web.has)
  const prompts = servePrompts(packages, root, kit.name, project)
  const checkPermissions = watchPermissions(root, packages.tools.default)
  await mountRows(packages, root, rows, mounted)
  web.update()
  checkPermissions()

  tools.noteIdleHints()
  if (JSON.parse(readFileSync(join(pluginFolder, 'package.json'), 'utf8').trim()).dsh?.client) {
    note("The plugin's browser half is not served: an MCP client has no page for it.")
  }
  if (tools.list().tools.length + prompts.list().prompts.length === 0) note('The plugin has started, and gives no tool and no prompt.')
  root.on('tools/change', () => send({ method: 'changed', params: { list: 'tools' } }))
  root.on('system-prompt/change', () => send({ method: 'changed', params: { list: 'prompts' } }))

  const usesBridge = fibersOf(root).some((fiber) => BRIDGED.some((name) => injectOf(fiber).includes(name)))
  handlers.run = ({ context }) => bridge.runChanged(context)
  handlers['prompts/list'] = prompts.list
  handlers['prompts/get'] = prompts.get
  handlers['tools/list'] = () => {
    web.update()
    return tools.list()
  }
  handlers['tools/call'] = async (...request) => {
    // The mirrors answer at once, so the run must be known before. Without one, the tool's own use fails.
    if (usesBridge) await bridge.awaitRoot().catch(() => {})
    const result = await tools.call(...request)
    web.update()
    return result
  }
  return {}
}

process.on('unhandledRejection', (error) => console.error('dshrig: The plugin left a rejection unhandled:', error))
const unfinished = await listen(handlers)
await Promise.race([Promise.all(unfinished), sleep(UNWIND_MS)])
// With nothing else to wait for, Node would leave with a warning about a disposer that never settles.
setInterval(() => {}, UNWIND_MS)
// A row's disposal waits for its apply(), which may never end, and the other rows must not wait with it.
for (const fiber of mounted.toReversed()) if (!transitionOf(fiber)) await fiber.dispose()
process.exit(0)
