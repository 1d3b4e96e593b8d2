// A script that must run before the page's own cannot be a module, so what it imports is written into it.
import { readFileSync } from 'node:fs'

const IMPORT = /^import (\{[^}]*\}) from '([^']+)'$/gm

const read = (/** @type {string} */ path) => readFileSync(new URL(path, import.meta.url), 'utf8').replaceAll('\r\n', '\n')

/** @param {string} name Of a file beside this one. It may import names from modules that import nothing. */
export function pageScript(name) {
  return read(name).replaceAll(IMPORT, (_, names, path) => `const ${names} = (() => {\n${read(path).replaceAll(/^export /gm, '')}\nreturn ${names}\n})();`)
}
