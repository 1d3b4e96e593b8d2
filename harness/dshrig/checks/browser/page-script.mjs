// A script that must run before the page's own cannot be a module, so what it imports is written into it.
import { readFileSync } from 'node:fs'

const IMPORT = /^import (\{[^}]*\}) from '([^']+)'$/gm

/** @type {(file: URL) => string} Each import gets a copy of its module, so modules share no state. */
export const pageScript = (file) =>
  readFileSync(file, 'utf8').replaceAll('\r\n', '\n').replaceAll(/^export /gm, '')
    .replaceAll(IMPORT, (_, names, path) => `const ${names} = (() => {\n${pageScript(new URL(path, file))}\nreturn ${names}\n})();`)
