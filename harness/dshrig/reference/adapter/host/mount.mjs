// Mounts the rows, and says why when one does not come up.
import { fibersOf, mountAsRow, pluginOf, stateOf, transitionOf, waitingFor } from '../../../internals.mjs'
import { failure, codeOf, messageOf, note } from './failures.mjs'
import { resolveIn } from './packages.mjs'

const START_MS = 10_000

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
    await blaming(row, 'NOT_A_PLUGIN', () => mounted.push(mountAsRow(cordis, root, plugins[index], row)))
  }
  await settle(root)
  for (const [index, row] of rows.entries()) await blaming(row, 'APPLY_FAILED', () => mounted[index].await())

  const lacks = rows.flatMap((row, index) =>
    stateOf(mounted[index]) === 'pending' ? [`${label(row)} requires ${waitingFor(mounted[index]).join(', ')}`] : [],
  )
  if (lacks.length > 0) throw failure('MISSING_SERVICE', `${lacks.join('; ')}, which the adapter does not provide. This says nothing about running it in DSH`)
  for (const fiber of fibersOf(root)) {
    if (stateOf(fiber) === 'pending') note(`A part of the plugin is skipped for as long as the adapter has no ${waitingFor(fiber).join(', ')}.`)
  }
}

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
  const busy = () => fibersOf(root).filter(transitionOf)
  const late = Promise.withResolvers()
  const timer = setTimeout(() => {
    const names = busy().map((fiber) => pluginOf(fiber).name ?? 'the plugin')
    late.reject(failure('START_TIMEOUT', `apply() of ${names.join(', ')} has not settled in ${START_MS / 1000} s`))
  }, START_MS)
  try {
    while (busy().length > 0) await Promise.race([Promise.allSettled(busy().map(transitionOf)), late.promise])
  } finally {
    clearTimeout(timer)
  }
}
