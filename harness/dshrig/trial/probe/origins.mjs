// Where something came from: the rows above a fiber, and the lines of plugin code on a stack.
import { sep } from 'node:path'
import { pathToFileURL } from 'node:url'
import { inspect } from 'node:util'
import { Unreadable, lineageOf } from '../../internals.mjs'
import { settings } from './settings.mjs'

/** @typedef {{ path: string, line: number }} Frame */
/** @typedef {{ name: string, message: string, frames: Frame[] }} Fault */

export const MAX_TEXT = 4000
const profileUrl = `${pathToFileURL(settings.profile).href}/`
const profilePath = settings.profile + sep
const harnessUrl = new URL('../../', import.meta.url).href

/** @type {string | undefined} The first sign that the probe has misread the host. Only an empty host proves it. */
export let unreadable

// Node's ten frames often end inside Cordis, short of the plugin's own.
Error.stackTraceLimit = 50

/**
 * @param {string} stack
 * @returns {Frame[]} Innermost first, with paths relative to the profile.
 */
export function framesIn(stack) {
  return stack.split('\n').flatMap((text) => {
    // A syntax error names its place on a line of its own, without "at".
    if (!/^\s+at /.test(text) && !text.startsWith(profileUrl) && !text.startsWith(profilePath)) return []
    const prefix = [profileUrl, profilePath].find((candidate) => text.includes(candidate))
    const place = prefix && /^(.+?)(?:\?[^:]*)?:(\d+)(?::\d+\)?)?$/.exec(text.slice(text.indexOf(prefix) + prefix.length))
    if (!place) return []
    const path = prefix === profileUrl ? decodeURIComponent(place[1]) : place[1].replaceAll(sep, '/')
    return [{ path, line: Number(place[2]) }]
  })
}

export function callers() {
  return framesIn(String(new Error().stack))
}

/** The callers, if plugin code made this call itself. What the host does for a plugin is the host's doing. */
export function directCallers() {
  const stack = String(new Error().stack)
  const nearest = stack.split('\n').find((text) => /:\d+:\d+\)?$/.test(text) && !/[ (]node:/.test(text) && !text.includes(harnessUrl))
  return nearest && framesIn(nearest).length > 0 ? framesIn(stack) : []
}

/** @param {string} reason */
export function noteUnreadable(reason) {
  unreadable ??= reason
}

/** @param {any} thrown */
function isOwnSlip(thrown) {
  return thrown instanceof Unreadable || (thrown instanceof TypeError && /^\s+at .*/m.exec(String(thrown.stack))?.[0].includes(harnessUrl))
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
    frames: framesIn(`${thrown?.stack}\n${thrown?.cause?.stack}`),
  }
}

/**
 * @param {any} entry A loader entry.
 * @returns {string[]} Its id, then those of the rows that it is nested in.
 */
export function rowsAbove(entry) {
  return lineageOf(entry).map(({ id }) => String(id))
}
