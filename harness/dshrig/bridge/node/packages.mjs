// Imports the host's own packages, for the bridge and for a plugin that lies outside the host.
import { createRequire, registerHooks } from 'node:module'
import { pathToFileURL } from 'node:url'

const HOST_SCOPE = '@deepseek-ai/'
const TRANSPILED = '__esModule'
const PACKAGE_NAME = /^(@[^/]+\/)?[^/]+/

export let hostUrl = ''
/** @type {Map<string, string>} */
let manifestUrls = new Map()
/** @type {string[]} */
export const pluginFolders = []

/**
 * @param {string} root
 * @param {Record<string, string>} folders By package name.
 */
export function locatePackages(root, folders) {
  hostUrl = pathToFileURL(`${root}/`).href
  manifestUrls = new Map(
    Object.entries(folders).map(([name, folder]) => [name, pathToFileURL(`${folder}/package.json`).href]),
  )
}

/** @param {string} specifier */
function manifestOf(specifier) {
  return manifestUrls.get(PACKAGE_NAME.exec(specifier)?.[0] ?? '')
}

/**
 * Synchronous, so that it also works inside a callback.
 * @param {string} specifier
 */
export function hostModule(specifier) {
  const manifest = manifestOf(specifier)
  if (!manifest) throw new Error(`this host has no ${specifier}`)
  return createRequire(manifest)(specifier)
}

/** @param {any} module */
export function pluginIn(module) {
  const exported = module.default ?? module
  return exported[TRANSPILED] ? (exported.default ?? exported) : exported
}

/** @param {string} specifier */
export const describePlugin = (specifier) => describeModule(hostModule(specifier))

/** @param {any} module */
export function describeModule(module) {
  const plugin = pluginIn(module)
  const exported = Object.entries(module).filter(([name]) => name !== TRANSPILED)
  return [
    mounter(plugin),
    Object.fromEntries(exported.map(([name, value]) => [name, typeof value])),
    Array.isArray(plugin.inject) ? plugin.inject : Object.keys(plugin.inject ?? {}),
  ]
}

/** @type {import('node:module').ResolveHookSync} */
function resolve(specifier, context, nextResolve) {
  const importer = context.parentURL ?? hostUrl
  const manifest = manifestOf(specifier)
  const isOutside = !importer.startsWith(hostUrl) || pluginFolders.some((folder) => importer.startsWith(pathToFileURL(`${folder}/`).href))
  if (!manifest || !isOutside) return nextResolve(specifier, context)
  // A library that the host happens to use too is the plugin's own, in the version that it installed.
  if (!specifier.startsWith(HOST_SCOPE)) {
    try {
      return nextResolve(specifier, context)
    } catch (error) {
      if (!/** @type {any} */ (error).code?.endsWith('MODULE_NOT_FOUND')) throw error
    }
  }
  if (![...context.conditions].includes('require')) return nextResolve(specifier, { ...context, parentURL: manifest })
  // For `require`, Node takes no notice of another parentURL.
  return { url: pathToFileURL(createRequire(manifest).resolve(specifier)).href, shortCircuit: true }
}

/**
 * Resolves to a function, since a plugin's exports must not be copied to Python.
 * @param {string} folder
 * @param {string} file
 */
export async function importOutside(folder, file) {
  if (pluginFolders.length === 0) registerHooks({ resolve })
  if (!pluginFolders.includes(folder)) pluginFolders.push(folder)
  const plugin = pluginIn(await import(pathToFileURL(file).href))
  return mounter(plugin)
}

/** @param {unknown} plugin */
function mounter(plugin) {
  return (/** @type {any} */ ctx, /** @type {unknown} */ config) => ctx.plugin(plugin, config)
}
