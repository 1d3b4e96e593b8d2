// The loader's rows, and the fibers that plugins start below them.
import {
  entriesOf, entryOf, errorOf, idOf, injectOf, isDisposed, isImporting, isRow, isRunning, onFiber, onStateChange, parentOf,
  pluginOf, stateOf, waitingFor, watchEntries,
} from '../../internals.mjs'
import { callers, faultOf, rowsAbove } from './origins.mjs'

const MAX_CONFIG_DEPTH = 4

/** @type {Map<any, { stage: string, error: unknown }>} */
const failures = new Map()
/** @type {Map<string, unknown>} */
const importErrors = new Map()
/** @type {Map<any, { frames: import('./origins.mjs').Frame[], uid?: number }>} */
const nested = new Map()
/** @type {any[]} Rows that the loader turned down before it made an entry for them. */
const refused = []
let hasImported = false

export const importsSeen = () => hasImported

/** @type {(entry: any, error: unknown) => void} */
const fail = (entry, error) => void failures.set(entry, { stage: 'apply', error })

/**
 * @param {any} root The root context.
 * @param {() => void} onProgress
 */
export function watchTree(root, onProgress) {
  watchEntries(root, {
    onImport(name, loading) {
      hasImported = true
      loading.then(onProgress, (error) => importErrors.set(name, error))
    },
    onFailure: (entry, error) => failures.has(entry) || fail(entry, error),
    onRefusal(entry, error) {
      refused.push(entry)
      fail(entry, error)
    },
  })
  onFiber(root, (fiber) => nested.set(fiber, { frames: callers(), uid: idOf(fiber) }))
  onStateChange(root, (fiber) => {
    onProgress()
    if (stateOf(fiber) === 'failed' && isRow(fiber)) fail(entryOf(fiber), errorOf(fiber))
  })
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
    fail(entry, error)
    return false
  }
}

/** @param {any} entry */
function describeRow(entry) {
  const { fiber, options } = entry
  const disabled = isDisabled(entry)
  const failure = isRunning(fiber)
    ? undefined
    : importErrors.has(options.name)
      ? { stage: 'import', error: importErrors.get(options.name) }
      : failures.get(entry)
  const unstarted = isImporting(entry) ? 'loading' : 'disposed'
  return {
    rows: rowsAbove(entry),
    module: String(options.name),
    state: failure ? 'failed' : disabled ? 'disabled' : fiber ? stateOf(fiber) : unstarted,
    stage: failure?.stage,
    fault: failure && faultOf(failure.error),
    inject: injectOf(fiber),
    waiting_for: waitingFor(fiber),
    config_keys: [...new Set(configKeys(pluginOf(fiber).Config))],
  }
}

/** @param {any} loader */
export function describeRows(loader) {
  return [...entriesOf(loader), ...refused].map(describeRow)
}

function nestedFibers() {
  return [...nested].filter(([fiber]) => !isDisposed(fiber) && entryOf(fiber) && !isRow(fiber))
}

export function describeFibers() {
  return nestedFibers().map(([fiber, { frames, uid }]) => ({
    uid,
    parent: idOf(parentOf(fiber)),
    rows: rowsAbove(entryOf(fiber)),
    frames,
    state: stateOf(fiber),
    fault: stateOf(fiber) === 'failed' ? faultOf(errorOf(fiber)) : undefined,
    inject: injectOf(fiber),
    waiting_for: waitingFor(fiber),
  }))
}

/** Whether a fiber that plugin code started is still in its callback. */
export function pluginFibersLoading() {
  return nestedFibers().some(([fiber, { frames }]) => frames.length > 0 && stateOf(fiber) === 'loading')
}
