// Mounts the rows, and says why when one does not come up.
import { failure, codeOf, messageOf, note } from './failures.mjs'
import { resolveIn } from './packages.mjs'

const START_MS = 10_000
const PENDING = 0

/**
 * @param {any} root
 * @returns {any[]}
 */
export const fibersOf = (root) => [...root.registry.values()].flatMap((runtime) => Array.from(runtime.fibers))

/**
 * @param {import('./packages.mjs').Packages} packages
 * @param {any} root
 * @param {import('./rows.mjs').Row[]} rows
 * @param {any[]} mounted Gets each row's fiber as soon as there is something to dispose.
 */
export async function mountRows({ cordis, loader }, root, rows, mounted) {
  /** @type {unknown[]} */
  const plugins = []
  for (const row of rows) {
    const module = await blaming(row, 'IMPORT_FAILED', () => import(resolveIn(row.name, row.folder)))
    plugins.push(loader.Loader.prototype.unwrapExports(module))
  }
  for (const [index, row] of rows.entries()) {
    // As the host's loader does, a row's own inject is added before the fiber looks for its services.
    const stop = root.on('internal/plugin', (/** @type {any} */ fiber) => {
      stop()
      cordis.Inject.resolve(row.inject, fiber.inject)
    })
    await blaming(row, 'NOT_A_PLUGIN', () => mounted.push(root.plugin(plugins[index], row.config).ctx.fiber))
  }
  await settle(root)
  for (const [index, row] of rows.entries()) await blaming(row, 'APPLY_FAILED', () => mounted[index].await())

  const lacks = rows.flatMap((row, index) =>
    mounted[index].state === PENDING ? [`${label(row)} requires ${missingFor(mounted[index]).join(', ')}`] : [],
  )
  if (lacks.length > 0) throw failure('MISSING_SERVICE', `${lacks.join('; ')}, which this host does not provide`)
  for (const fiber of fibersOf(root)) {
    if (fiber.state === PENDING) note(`A part of the plugin is skipped for as long as there is no ${missingFor(fiber).join(', ')}.`)
  }
}

/** @param {any} fiber */
const missingFor = (fiber) => Object.keys(fiber.inject).filter((name) => !fiber.ctx.get(name))

/** @param {import('./rows.mjs').Row} row */
const label = (row) => `the row ${row.id ?? row.name}`

/**
 * @param {import('./rows.mjs').Row} row
 * @param {string} code
 * @param {() => unknown} step
 */
async function blaming(row, code, step) {
  try {
    return await step()
  } catch (/** @type {any} */ error) {
    const own = code === 'APPLY_FAILED' && (error?.name === 'ValidationError' ? 'INVALID_CONFIG' : codeOf(error))
    throw failure(own || code, `${label(row)} failed: ${messageOf(error)}`)
  }
}

/** @param {any} root */
async function settle(root) {
  const busy = () => fibersOf(root).filter((fiber) => fiber.inertia)
  const late = Promise.withResolvers()
  const timer = setTimeout(() => {
    const names = busy().map((fiber) => fiber.runtime?.name ?? 'the plugin')
    late.reject(failure('START_TIMEOUT', `apply() of ${names.join(', ')} has not settled in ${START_MS / 1000} s`))
  }, START_MS)
  try {
    while (busy().length > 0) await Promise.race([Promise.allSettled(busy().map((fiber) => fiber.inertia)), late.promise])
  } finally {
    clearTimeout(timer)
  }
}
