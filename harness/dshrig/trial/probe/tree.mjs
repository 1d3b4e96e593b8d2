// The loader's rows, and the fibers that plugins start below them.
import { callers, faultOf, rowsAbove } from './origins.mjs'

const STATES = ['pending', 'loading', 'active', 'failed', 'disposed', 'loading']
const FAILED = 3
const ROOT_ROW = 'include'
const MAX_CONFIG_DEPTH = 4

/** @type {Map<any, { stage: string, error: unknown }>} */
const failures = new Map()
/** @type {Map<string, unknown>} */
const importErrors = new Map()
/** @type {Map<any, { frames: import('./origins.mjs').Frame[], uid: number }>} */
const nested = new Map()
const patched = new WeakSet()

/** @param {any} fiber */
function isRow(fiber) {
  return Boolean(fiber.entry) && fiber.parent.fiber.entry !== fiber.entry
}

/**
 * Some loaders only log a failed import, so it is caught on its way to them.
 * @param {any} tree
 * @param {() => void} onProgress
 */
function watchImports(tree, onProgress) {
  if (patched.has(tree)) return
  patched.add(tree)
  const load = tree.import
  tree.import = function (/** @type {string} */ name, /** @type {unknown[]} */ ...rest) {
    const loading = load.call(this, name, ...rest)
    if (loading instanceof Promise) loading.then(onProgress, (error) => importErrors.set(name, error))
    return loading
  }
}

/**
 * @param {any} prototype Of loader entries.
 * @param {() => void} onProgress
 */
function keepRowFailures(prototype, onProgress) {
  if (patched.has(prototype)) return
  patched.add(prototype)
  const { init } = prototype
  prototype.init = async function () {
    watchImports(this.parent.tree, onProgress)
    try {
      await init.call(this)
    } catch (error) {
      if (!failures.has(this)) failures.set(this, { stage: 'apply', error: /** @type {any} */ (error)?.cause ?? error })
      // Some loaders roll every row back at the first failure, which would hide all the others.
      // Rows that a plugin creates at run time keep their errors: the plugin may handle them.
      if (this.parent.tree.ctx.fiber.entry?.options.id !== ROOT_ROW) throw error
    }
  }
}

/**
 * @param {any} root The root context.
 * @param {() => void} onProgress
 */
export function watchTree(root, onProgress) {
  const everywhere = { global: true }
  root.on('loader/entry-init', (/** @type {any} */ entry) => keepRowFailures(Object.getPrototypeOf(entry), onProgress), everywhere)
  root.on('internal/plugin', (/** @type {any} */ fiber) => {
    if (fiber.uid !== null) nested.set(fiber, { frames: callers(), uid: fiber.uid })
  }, everywhere)
  root.on('internal/status', (/** @type {any} */ fiber) => {
    onProgress()
    if (fiber.state === FAILED && isRow(fiber)) failures.set(fiber.entry, { stage: 'apply', error: fiber['_error'] })
  }, everywhere)
}

/** @param {any} fiber */
function waitingFor(fiber) {
  return fiber?.state === 0 ? Object.keys(fiber.inject).filter((name) => !fiber['_store'][name]) : []
}

/**
 * @param {any} schema
 * @returns {string[]} The dotted paths that a Schemastery schema declares.
 */
function configKeys(schema, depth = 0) {
  if (!schema || depth > MAX_CONFIG_DEPTH) return []
  if (schema.type === 'transform') return configKeys(schema.inner, depth + 1)
  if (schema.type === 'union' || schema.type === 'intersect') {
    return (schema.list ?? []).flatMap((/** @type {any} */ part) => configKeys(part, depth + 1))
  }
  if (schema.type !== 'object') return []
  return Object.entries(schema.dict ?? {}).flatMap(([key, inner]) => [
    key,
    ...configKeys(inner, depth + 1).map((path) => `${key}.${path}`),
  ])
}

/** @param {any} entry */
function isDisabled(entry) {
  try {
    return Boolean(entry.disabled)
  } catch (error) {
    failures.set(entry, { stage: 'apply', error })
    return false
  }
}

/** @param {any} entry */
function describeRow(entry) {
  const { fiber, options } = entry
  const disabled = isDisabled(entry)
  const isRunning = fiber && fiber.state < FAILED
  const failure = isRunning
    ? undefined
    : importErrors.has(options.name)
      ? { stage: 'import', error: importErrors.get(options.name) }
      : failures.get(entry)
  const unstarted = entry['_initTask'] ? 'loading' : 'disposed'
  return {
    rows: rowsAbove(entry),
    module: String(options.name),
    state: failure ? 'failed' : disabled ? 'disabled' : fiber ? STATES[fiber.state] : unstarted,
    stage: failure?.stage,
    fault: failure && faultOf(failure.error),
    inject: Object.keys(fiber?.inject ?? {}),
    waiting_for: waitingFor(fiber),
    config_keys: [...new Set(configKeys(fiber?.runtime?.Config))],
  }
}

/** @param {any} loader */
export function describeRows(loader) {
  return [...(loader?.entries() ?? [])].filter((entry) => entry.id !== ROOT_ROW).map(describeRow)
}

function nestedFibers() {
  return [...nested].filter(([fiber]) => fiber.uid !== null && fiber.entry && !isRow(fiber))
}

export function describeFibers() {
  return nestedFibers().map(([fiber, { frames, uid }]) => ({
    uid,
    parent: fiber.parent.fiber.uid,
    rows: rowsAbove(fiber.entry),
    frames,
    state: STATES[fiber.state],
    fault: fiber.state === FAILED ? faultOf(fiber['_error']) : undefined,
    inject: Object.keys(fiber.inject),
    waiting_for: waitingFor(fiber),
  }))
}

/** Whether a fiber that plugin code started is still in its callback. */
export function pluginFibersLoading() {
  return nestedFibers().some(([fiber, { frames }]) => frames.length > 0 && STATES[fiber.state] === 'loading')
}
