// A stage that records, for each package, the services it injects or touches and the events it listens to.
import { fileURLToPath } from 'node:url'

const seen = new Set()
let looking = false

function packageOf(path) {
  return /.*node_modules\/((?:@[^/]+\/)?[^/]+)\//.exec(path.replaceAll('\\', '/'))?.[1]
}

// Whoever asked, past Cordis's own frames. `direct` leaves out what Cordis reads on its own behalf.
function record(seam, direct) {
  if (looking) return
  looking = true
  const frames = String(new Error().stack).split('\n').filter((line) => /:\d+:\d+\)?$/.test(line) && !line.includes(import.meta.url) && !line.includes(fileURLToPath(import.meta.url)))
  const owner = frames.slice(0, direct ? 1 : 6).map(packageOf).find((name) => name && name !== '@deepseek-ai/cordis')
  if (owner) seen.add(`${owner} ${seam}`)
  looking = false
}

export function prepare(root) {
  const { handler } = root.reflect.constructor
  const { get } = handler
  handler.get = (target, name, ctx) => {
    if (typeof name === 'string' && !(name in target)) record(name, true)
    return get(target, name, ctx)
  }
  for (const [service, method, prefix] of [[root.reflect, 'get', ''], [root.events, 'on', 'event:']]) {
    const { prototype } = service.constructor
    const original = prototype[method]
    prototype[method] = function (name, ...rest) {
      if (typeof name === 'string' && !name.startsWith('internal/')) record(prefix + name, false)
      return original.call(this, name, ...rest)
    }
  }
}

export function run(root) {
  for (const runtime of root.registry.values()) {
    for (const fiber of runtime.fibers) {
      const isRow = fiber.entry?.fiber?.uid === fiber.uid
      const owner = isRow && packageOf(`node_modules/${fiber.entry.options.name}/`)
      if (owner) for (const name of Object.keys(fiber.inject)) seen.add(`${owner} ${name}`)
    }
  }
  return [...seen]
}
