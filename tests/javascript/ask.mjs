// Prints, for each specifier given, the file and export names of a real import, or null where it fails.
import { fileURLToPath } from 'node:url'

/** @param {string} specifier */
async function ask(specifier) {
  try {
    return { names: Object.keys(await import(specifier)), file: fileURLToPath(import.meta.resolve(specifier)) }
  } catch {
    return null
  }
}

const answers = process.argv.slice(2).map(async (specifier) => [specifier, await ask(specifier)])
console.log(JSON.stringify(Object.fromEntries(await Promise.all(answers))))
