// Keeps a path inside the project.
import { lstatSync, readlinkSync, realpathSync } from 'node:fs'
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path'
import { failure } from './failures.mjs'

const MAX_LINKS = 40

/**
 * @param {string} parent
 * @param {string} child
 */
export function contains(parent, child) {
  const way = relative(parent, child)
  return way.split(sep)[0] !== '..' && !isAbsolute(way)
}

/**
 * Where a write would land: the path may not exist yet, or be a link to what does not.
 * @param {string} path
 * @returns {string}
 */
function destination(path, links = 0) {
  try {
    return realpathSync.native(path)
  } catch {
    if (dirname(path) === path) return path
  }
  const folder = destination(dirname(path), links)
  const place = join(folder, basename(path))
  if (!isLink(place)) return place
  if (links > MAX_LINKS) throw failure('FS_IO_ERROR', `the links at ${path} form a loop`)
  return destination(resolve(folder, readlinkSync(place)), links + 1)
}

/** @param {string} path */
function isLink(path) {
  try {
    return lstatSync(path).isSymbolicLink()
  } catch {
    return false
  }
}

/**
 * The path with no link or `..` left in it, under the root as the project spells it.
 * @param {string} root
 * @param {string} path
 */
export function fenced(root, path) {
  const [realRoot, real] = [destination(resolve(root)), destination(resolve(root, path))]
  if (!contains(realRoot, real)) throw failure('FS_SANDBOX_DENIED', `${path} lies outside the project`)
  return join(root, relative(realRoot, real))
}
