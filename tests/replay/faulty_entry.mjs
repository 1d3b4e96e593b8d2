// Starts a host with some of its files replaced, which saves copying all the others.
import { readFileSync } from 'node:fs'
import { registerHooks } from 'node:module'
import { fileURLToPath } from 'node:url'

const { entry, sources } = JSON.parse(readFileSync(new URL('faults.json', import.meta.url), 'utf8'))
registerHooks({
  load(url, context, nextLoad) {
    const source = url.startsWith('file:') && sources[fileURLToPath(url)]
    return source ? { format: 'module', source, shortCircuit: true } : nextLoad(url, context)
  },
})
process.argv[1] = fileURLToPath(entry)
await import(entry)
