// A script that joins many bundles has an address of kilobytes, which would be on each line of each stack.

const MAX_LENGTH = 200
/** @type {Map<string, string>} */
const names = new Map()

/** @param {string} url The page and the driver each make the same short name of it. */
export function scriptName(url) {
  if (url.length <= MAX_LENGTH) return url
  const name = names.get(url) ?? `http://joined/${[...url].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) >>> 0, 0)}`
  names.set(url, name)
  return name
}
