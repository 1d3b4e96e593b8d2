// Loads each file that a JSON list names, and appends a line with its exports to the output file.
import { appendFileSync, readFileSync } from 'node:fs'
import { pathToFileURL } from 'node:url'
import { compileFunction } from 'node:vm'
import { className, isNative, membersOf, sourceOf, staticsOf } from './members.mjs'

const IMPORT_MS = 20_000
const BROWSER_BUNDLE = /^(?:\/\/.*\n|\s)*window\.__ModuleLoader__\b/

// Taken out, so that a module which reads the command line finds nothing to act on.
const [list, output] = process.argv.splice(2)

/**
 * Stands for all that a browser bundle requires: it can be read, called, constructed and extended.
 * @type {any}
 */
const anything = new Proxy(Object.bind(null), {
  get(_, key) {
    if (key === Symbol.toPrimitive) return () => ''
    if (key === Symbol.iterator) return () => [].values()
    return key === 'prototype' ? Object.prototype : key === 'then' ? undefined : anything
  },
  set: () => true,
  apply: () => anything,
  construct: () => anything,
  // Bundlers copy a required module onto an object with the same prototype.
  getPrototypeOf: () => anything,
})

/** @param {string} source */
function browserExports(source) {
  /** @type {any} */
  let bundle
  const loader = { load: (/** @type {unknown} */ loaded) => (bundle = loaded) }
  const window = Object.create(anything, { __ModuleLoader__: { value: loader } })
  compileFunction(source, ['window', 'document'])(window, anything)
  return bundle.factory(() => anything)
}

/** @param {string} file */
async function load(file) {
  const source = readFileSync(file, 'utf8')
  if (BROWSER_BUNDLE.test(source)) return browserExports(source)
  const stall = new Promise((_, reject) => setTimeout(reject, IMPORT_MS, new Error('it never finishes loading')))
  return Promise.race([import(pathToFileURL(file).href), stall])
}

/** @param {any} value */
function describe(value) {
  if (typeof value !== 'function' || isNative(value) || !value.prototype) return null
  const members = membersOf(value.prototype)
  if (!sourceOf(value).startsWith('class') && Object.keys(members).length === 0) return null
  // Instance fields exist only once a constructor has run, so they are read from the source.
  const lineage = []
  for (let type = value; type && !isNative(type); type = Object.getPrototypeOf(type)) {
    lineage.push([className(type), sourceOf(type)])
  }
  return { name: className(value), members, statics: staticsOf(value), lineage }
}

/** @param {string} file */
async function read(file) {
  try {
    const exported = Object.entries(await load(file))
    return { exports: Object.fromEntries(exported.map(([name, value]) => [name, describe(value)])) }
  } catch (error) {
    return { unread: String(error).split('\n')[0] }
  }
}

// The entry of a worker or a command starts its work when imported, which must not end this process.
process.on('uncaughtException', () => {})
process.exit = () => {
  throw new Error('it is a program, and exits')
}

for (const file of JSON.parse(readFileSync(list, 'utf8'))) {
  // oxlint-disable-next-line no-await-in-loop -- one at a time, so that a death names its cause
  appendFileSync(output, `${JSON.stringify(await read(file))}\n`)
}
process.kill(process.pid, 'SIGKILL')
