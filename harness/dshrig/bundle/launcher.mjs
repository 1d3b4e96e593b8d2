// Runs one of dshrig's Python plugins in this host. `dshrig bundle` copies this file, so it holds only what must
// work before dshrig is found, and a copy has to keep working with every later dshrig.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { accessSync, constants } from 'node:fs'
import { delimiter, isAbsolute, join } from 'node:path'
import { createInterface } from 'node:readline'

const IS_WINDOWS = process.platform === 'win32'
const PROGRAM = IS_WINDOWS ? 'dshrig-bundle.exe' : 'dshrig-bundle'
const START_MS = 60_000
const EXIT_MS = 3000
const KEPT_CHARACTERS = 2000
const REMEDY =
  'Install dshrig with pip or pipx, and put its programs on the PATH of DSH. Or name the Python that has it, ' +
  "as `python` in this row's config or in DSHRIG_PYTHON."

/**
 * Never from the working folder, which may be someone else's project.
 * @param {string} name
 */
function onPath(name) {
  const files = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder.replaceAll('"', ''), name))
  const found = files.filter(isAbsolute).find((file) => {
    try {
      accessSync(file, constants.X_OK)
      return true
    } catch {
      return false
    }
  })
  if (!found) throw new Error(`${name} is not on the PATH. ${REMEDY}`)
  return found
}

/** @param {unknown} python */
function commandFor(python) {
  if (!python) return [onPath(PROGRAM)]
  if (typeof python !== 'string' || !isAbsolute(python)) throw new Error(`${JSON.stringify(python)} is not the full path of a Python. ${REMEDY}`)
  // -P keeps the working folder off the import path.
  return [python, '-P', '-m', 'dshrig.bundle']
}

/** @param {string[]} argv */
function start([program, ...args]) {
  // In a session of its own, a signal to the host's group leaves it time to end what the plugin started.
  const child = spawn(program, args, { detached: !IS_WINDOWS, windowsHide: true })
  let complaint = ''
  child.stderr.setEncoding('utf8').on('data', (text) => (complaint = (complaint + text).slice(-KEPT_CHARACTERS)))
  child.stdin.on('error', () => {})
  const ended = once(child, 'close').then(
    ([code, signal]) => complaint.trim().split('\n').at(-1) || `it ended with ${signal ?? `status ${code}`}`,
    (error) => error.message,
  )
  const slow = setTimeout(() => child.kill('SIGKILL'), START_MS)
  const failed = ended.then((reason) => Promise.reject(new Error(`${program} could not run dshrig (${reason}). ${REMEDY}`)))
  const greeted = once(createInterface({ input: child.stdout }), 'line').then(([line]) => {
    if (!line.startsWith('{"half"')) throw new Error(`${program} is not dshrig. ${REMEDY}`)
    return JSON.parse(line)
  })
  return {
    greeting: Promise.race([greeted, failed]),
    failed,
    started: () => clearTimeout(slow),
    async stop() {
      clearTimeout(slow)
      child.stdin.end()
      const late = setTimeout(() => child.kill('SIGKILL'), EXIT_MS)
      await ended.finally(() => clearTimeout(late))
    },
  }
}

/**
 * It never rejects, because up to DSH 0.1.5 a row that fails stops the whole boot.
 * @param {any} ctx
 * @param {string} plugin
 * @param {any} config The row's. All but `python` is the plugin's.
 */
export async function launch(ctx, plugin, config) {
  /** @type {(() => unknown)[]} */
  const undo = []
  let isOver = false
  const stop = async () => {
    isOver = true
    for (const step of undo.splice(0).toReversed()) await step()
  }
  const giveUp = async (/** @type {any} */ error) => {
    if (isOver) return
    const message = `dshrig's ${plugin} plugin is off: ${error?.message ?? error}`
    // The stock profiles show no log.
    console.error(message)
    await stop()
    // A child that fails shows in the host's tree and log, and to a gate, and stops no boot.
    try {
      await ctx.plugin({ name: plugin, apply: () => Promise.reject(new Error(message)) })
    } catch {}
  }
  try {
    if (typeof (config ?? {}) !== 'object' || Array.isArray(config)) throw new Error("the row's config must be a mapping.")
    const { python, ...settings } = config ?? {}
    const child = start([...commandFor(python || process.env.DSHRIG_PYTHON), plugin])
    undo.push(child.stop)
    const { half, ...address } = await child.greeting
    const { connect } = await import(half)
    /** @type {any} */
    let fiber
    const link = connect(ctx, address, (/** @type {Error} */ loss) => fiber && giveUp(`${loss.message}. Restart DSH.`))
    undo.push(link.close)
    const mount = await link.offered.catch(() => child.failed)
    child.started()
    // One effect, undone in reverse, so that Python outlasts the plugin's own disposers.
    ctx.effect(function* () {
      yield stop
      fiber = mount(ctx, settings)
      undo.push(fiber.dispose)
      yield fiber.dispose
    })
    await fiber
  } catch (error) {
    await giveUp(error)
  }
}
