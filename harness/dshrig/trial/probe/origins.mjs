// Where something came from: the rows above a fiber, and the lines of plugin code on a stack.
import { join, sep } from 'node:path'
import { pathToFileURL } from 'node:url'
import { inspect } from 'node:util'
import { Unreadable, lineageOf } from '../../internals.mjs'
import { isHostsCode } from '../floor/record.mjs'
import { stackHere, stackOf } from '../floor/stacks.mjs'
import { settings } from './settings.mjs'

/** @typedef {{ path: string, line: number }} Frame */
/** @typedef {{ name: string, message: string, frames: Frame[] }} Fault */

export const MAX_TEXT = 4000
const roots = ['', ...settings.homeCode].flatMap((place) => {
  const path = join(settings.profile, place || sep)
  return [{ place, prefix: pathToFileURL(path).href, isUrl: true }, { place, prefix: path, isUrl: false }]
})
const harnessUrl = new URL('../../', import.meta.url).href

/** @type {string | undefined} The first sign that the probe has misread the host. Only an empty host proves it. */
export let unreadable

/**
 * @param {string} stack
 * @returns {Frame[]} Innermost first, with paths relative to the profile.
 */
export function framesIn(stack) {
  return stack.split('\n').flatMap((text) => {
    const root = roots.find(({ prefix }) => text.includes(prefix))
    // A syntax error names its place on a line of its own, without "at".
    if (!root || !(/^\s+at /.test(text) || text.startsWith(root.prefix))) return []
    const place = /^(.*?)(?:\?[^:]*)?:(\d+)(?::\d+\)?)?$/.exec(text.slice(text.indexOf(root.prefix) + root.prefix.length))
    if (!place) return []
    return [{ path: root.place + (root.isUrl ? decodeURIComponent(place[1]) : place[1].replaceAll(sep, '/')), line: Number(place[2]) }]
  })
}

export function callers() {
  return framesIn(stackHere())
}

/** @param {string} stack */
function nearestIn(stack) {
  return stack.split('\n').find((text) => /:\d+:\d+\)?$/.test(text) && !/[ (]node:/.test(text) && !text.includes(harnessUrl))
}

/** The callers, if plugin code made this call itself. What the host does for a plugin is the host's doing. */
export function directCallers(stack = stackHere()) {
  return framesIn(nearestIn(stack) ?? '').length > 0 ? framesIn(stack) : []
}

/**
 * @returns {'host' | 'plugin' | 'stranger' | 'nobody'} A stranger is code from neither, such as a script in a
 *   temporary file. Nobody calls a function of Node's that was handed over as a callback.
 */
export function whoCalls(stack = stackHere()) {
  const nearest = nearestIn(stack)
  if (!nearest) return 'nobody'
  return framesIn(nearest).length > 0 ? 'plugin' : isHostsCode(nearest) ? 'host' : 'stranger'
}

/** @param {any} thrown */
export const stacksOf = (thrown) => `${stackOf(thrown)}\n${stackOf(thrown?.cause)}`

/** @param {unknown} thrown The line of its stack where it was made. */
export const birthplaceOf = (thrown) => /^\s+at .*/m.exec(stackOf(thrown))?.[0] ?? ''

/** @param {string} reason */
export function noteUnreadable(reason) {
  unreadable ??= reason
}

/** @param {any} thrown */
function isOwnSlip(thrown) {
  return thrown instanceof Unreadable || (thrown instanceof TypeError && birthplaceOf(thrown).includes(harnessUrl))
}

/**
 * Every error that is reported passes through here, wherever the host has caught it.
 * @param {any} thrown
 * @returns {Fault}
 */
export function faultOf(thrown) {
  const isError = typeof thrown?.message === 'string'
  const message = isError ? thrown.message : typeof thrown === 'string' ? thrown : inspect(thrown)
  if (isOwnSlip(thrown)) noteUnreadable(message)
  return {
    name: isError ? String(thrown.name) : '',
    message: message.slice(0, MAX_TEXT),
    frames: framesIn(stacksOf(thrown)),
  }
}

/**
 * @param {any} entry A loader entry.
 * @returns {string[]} Its id, then those of the rows that it is nested in.
 */
export function rowsAbove(entry) {
  return lineageOf(entry).map(({ id }) => String(id))
}
