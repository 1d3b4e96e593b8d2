// Imports from the kit, wherever this adapter itself lies.
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'

/**
 * @param {string} specifier
 * @param {string} folder
 */
export const resolveIn = (specifier, folder) => import.meta.resolve(specifier, pathToFileURL(join(folder, '/')))

/** @param {string} kit */
export async function hostPackages(kit) {
  const load = (/** @type {string} */ name) => import(resolveIn(`@deepseek-ai/${name}`, kit))
  const include = resolveIn('@deepseek-ai/cordis-plugin-include', kit)
  return {
    cordis: await load('cordis'),
    loader: await load('cordis-plugin-loader'),
    include: await import(include),
    yaml: await import(import.meta.resolve('js-yaml', include)),
    timer: await load('cordis-plugin-timer'),
    llm: await load('dsh-llm'),
    systemPrompt: await load('dsh-system-prompt'),
    tools: await load('dsh-tools'),
    timeouts: await load('dsh-tool-call-timeout-policy'),
    web: await load('dsh-web'),
  }
}

/** @typedef {Awaited<ReturnType<typeof hostPackages>>} Packages */
