// A plugin that prints its settings, and each variable or file of the trial's home that holds a canary.
import { readdirSync, readFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'

// In two parts, so that this file is no match.
const canary = ['canary', 'value'].join('')

/**
 * @param {string} folder
 * @returns {string[]}
 */
function files(folder) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name)
    if (entry.isDirectory()) return files(path)
    return entry.isFile() ? [path] : []
  })
}

export const inject = ['loader']

/**
 * @param {{ loader: { entries(): Iterable<{ options: { id: string, config?: { persona?: string } } }> } }} ctx
 * @param {unknown} config
 */
export function apply(ctx, config) {
  const canaries = [
    ...Object.keys(process.env).filter((name) => process.env[name]?.includes(canary)),
    ...files(homedir()).filter((path) => readFileSync(path).includes(canary)),
  ]
  const row = [...ctx.loader.entries()].find((entry) => entry.options.id === 'system-prompt')
  const hostRowApplied = row?.options.config?.persona === 'Be brief.'
  console.log(`witness ${JSON.stringify({ config, hostRowApplied, canaries })}`)
}
