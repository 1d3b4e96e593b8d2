// Imports from the kit, wherever this adapter itself lies.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { TOOL_RUNNERS, patchParser } from '../../../internals.mjs'

/**
 * @param {string} specifier
 * @param {string} folder
 */
export const resolveIn = (specifier, folder) => import.meta.resolve(specifier, pathToFileURL(join(folder, '/')))

/** @param {string} kit */
export async function hostPackages(kit) {
  const load = (/** @type {string} */ name) => import(resolveIn(`@deepseek-ai/${name}`, kit))
  const include = resolveIn('@deepseek-ai/cordis-plugin-include', kit)
  const toolRunner = TOOL_RUNNERS.find((name) => existsSync(join(kit, 'node_modules', name)))
  return {
    cordis: await load('cordis'),
    loader: await load('cordis-plugin-loader'),
    include: await import(include),
    parsePatch: await patchParser(await import(include), () => import(import.meta.resolve('js-yaml', include))),
    timer: await load('cordis-plugin-timer'),
    llm: await load('dsh-llm'),
    systemPrompt: await load('dsh-system-prompt'),
    tools: await load('dsh-tools'),
    toolRunner: toolRunner && (await import(resolveIn(toolRunner, kit))),
    timeouts: await load('dsh-tool-call-timeout-policy'),
    web: await load('dsh-web'),
  }
}

/** @typedef {Awaited<ReturnType<typeof hostPackages>>} Packages */
