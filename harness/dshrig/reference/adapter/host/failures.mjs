// Errors with a code, and notes on stderr.

/** @type {new (message: string, code: string) => Error} */
let CodedError = class extends Error {
  constructor(/** @type {string} */ message, /** @type {string} */ code) {
    super(message)
    this.code = code
  }
}

/**
 * The tool registry keeps a code only from the host's own class.
 * @param {typeof CodedError} HarnessError
 */
export function adoptErrorClass(HarnessError) {
  CodedError = HarnessError
}

/**
 * @param {string} code
 * @param {string} message
 */
export const failure = (code, message) => new CodedError(message, code)

/** @param {any} error */
export const messageOf = (error) => String(error?.message ?? error)

/** @param {any} error */
export const codeOf = (error) => (typeof error?.code === 'string' ? error.code : undefined)

/** @type {Set<string>} */
const said = new Set()

/**
 * Each sentence is said once.
 * @param {string} sentence
 */
export function note(sentence) {
  if (!said.has(sentence)) process.stderr.write(`dshrig: ${sentence.replace(/\p{Cc}+/gu, ' ')}\n`)
  said.add(sentence)
}
