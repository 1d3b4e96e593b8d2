// Which plugin's file a line of a served script is. Some hosts join many bundles into one script.
import { existsSync, readFileSync } from 'node:fs'
import { join, posix } from 'node:path'
import { scriptName } from './script-name.mjs'

/** @typedef {{ path: string, line: number }} Frame */
/** @typedef {{ path: string, first: number, count: number }} Span */

const PLACE = /^\s+at (?:.*[ (])?(https?:\/\/\S+):(\d+):\d+\)?$/
const LINE_END = /\r\n|[\n\r\u2028\u2029]/
const DECLARATION = /(--[\w-]{1,100})(?::|["'`]\s*[:,])/g
// Hosts drop these comments when they join scripts.
const TRAILERS = /(?:\/\/# source(?:Mapping)?URL=.*\s*)+$/

/** @param {string} text */
function countLines(text) {
  return text.split(LINE_END).length
}

export class Bundles {
  /** @type {Map<string, Span[]>} */
  #spans = new Map()
  /** @type {{ name: string, path: string, source: string, declarations?: Map<string, number> }[]} */
  #files

  /**
   * @param {string} profile
   * @param {Record<string, string>} paths Of each package's bundle, under the profile.
   */
  constructor(profile, paths) {
    const present = Object.entries(paths).filter(([, path]) => existsSync(join(profile, path)))
    this.#files = present.map(([name, path]) => {
      const source = readFileSync(join(profile, path), 'utf8').replace(/^\uFEFF/, '')
      return { name, path, source: source.replace(TRAILERS, '').trimEnd() }
    })
  }

  /** @param {RegExp} word */
  mention(word) {
    return this.#files.some(({ source }) => word.test(source))
  }

  /**
   * @param {string} property A custom one of CSS.
   * @param {Frame} setter The line that put it in the page, which stands in if the bundle does not spell it out.
   * @returns {Frame}
   */
  declaration(property, setter) {
    const file = this.#files.find(({ path }) => path === setter.path)
    if (!file) return setter
    file.declarations ??= new Map(file.source.split(LINE_END).flatMap((text, at) =>
      [...text.matchAll(DECLARATION)].map(([, name]) => /** @type {[string, number]} */ ([name, at + 1]))).toReversed())
    return { path: setter.path, line: file.declarations.get(property) ?? setter.line }
  }

  /**
   * @param {string} url Of a script that the page has loaded.
   * @param {() => Promise<string>} read
   */
  async learn(url, read) {
    const named = this.#files.filter(({ name }) => url.includes(`${name}/`))
    if (named.length === 0) return
    const script = await read()
    const spans = named.flatMap(({ name, path, source }) => {
      const at = script.indexOf(source)
      if (at >= 0) return [{ path, first: countLines(script.slice(0, at)), count: countLines(source) + 1 }]
      const { pathname } = new URL(url)
      const isChunk = posix.dirname(pathname).endsWith(`/plugins/${name}`)
      return isChunk ? [{ path: posix.join(posix.dirname(path), posix.basename(pathname)), first: 1, count: Infinity }] : []
    })
    this.#spans.set(scriptName(url), spans)
  }

  /**
   * @param {string} stack
   * @returns {Frame[]} The lines of plugin code, innermost first.
   */
  frames(stack) {
    return stack.split('\n').flatMap((text) => {
      const [, url = '', number] = PLACE.exec(text) ?? []
      const line = Number(number)
      const span = this.#spans.get(scriptName(url))?.findLast(({ first, count }) => line >= first && line < first + count)
      return span ? [{ path: span.path, line: line - span.first + 1 }] : []
    })
  }
}
