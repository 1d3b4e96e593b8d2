const chosen = new Set(process.argv.slice(5))

/** @param {string} fault */
export const has = (fault) => chosen.has(fault)

/**
 * @param {string} code
 * @returns {never}
 */
export function fail(code, message = code) {
  throw Object.assign(new Error(message), { code })
}
