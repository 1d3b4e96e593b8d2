// Arguments from a schema, or from a bare name. They depend on nothing else, so both hosts get the same.
import { CONVERSATION } from '../turn/drive.mjs'

const MAX_CHOICES = 32
const MAX_ITEMS = 8
const MAX_DEPTH = 5
const MAX_LENGTH = 200
const WORD = 'example'
const NOTES = 'notes.md'
const PICTURE = /image|picture|photo|图片/i
/** @type {[RegExp, string][]} By a parameter's name or format. The files are those of trial/workspace.py. */
const TEXTS = [
  [/^(session|conversation|agent)([_-]?id)?$/i, CONVERSATION],
  [/dir|folder|cwd|root|workspace|repo/i, '.'],
  [PICTURE, 'picture.png'],
  [/path|file/i, NOTES],
  [/url|uri|endpoint|link/i, 'https://example.invalid/'],
  [/e-?mail/i, 'someone@example.invalid'],
  [/date-time|timestamp|(^|_)at$|[a-z]At$/, '2099-01-01T09:00:00Z'],
  [/date/i, '2099-01-01'],
  [/uuid/i, '00000000-0000-4000-8000-000000000000'],
  [/cron/i, '0 9 * * *'],
  [/time_?zone|^tz$/i, 'UTC'],
  [/json/i, '{"example":1}'],
  [/csv/i, 'a,b\n1,2'],
  [/expr|formula/i, '1'],
]
// A limit of one would turn most calls down.
const LIMIT = /^max|limit|timeout|bytes/i
const AMPLE = 1000

/** @typedef {{ round: number, wants: (key: string, depth: number) => boolean }} Pick */

/** @param {unknown} value */
const listed = (value) => (Array.isArray(value) ? value : [])

/** @param {any} schema */
const branchesOf = (schema) => [...listed(schema.oneOf), ...listed(schema.anyOf)].filter((branch) => branch?.type !== 'null')

/** @param {string} name */
export const textFor = (name) => TEXTS.find(([pattern]) => pattern.test(name))?.[1] ?? WORD

/**
 * @param {any} schema
 * @returns {number} How many calls it takes to reach every choice in it.
 */
function choicesIn(schema, depth = 0) {
  if (typeof schema !== 'object' || !schema || depth > MAX_DEPTH) return 1
  const inner = [...Object.values(schema.properties ?? {}), schema.items].map((part) => choicesIn(part, depth + 1))
  const branches = branchesOf(schema).map((branch, _, all) => all.length * choicesIn(branch, depth + 1))
  return Math.max(listed(schema.enum).length, schema.type === 'boolean' ? 2 : 1, ...inner, ...branches)
}

/**
 * @param {any} schema
 * @param {string} name
 * @param {Pick} pick
 * @returns {unknown}
 */
function valueOf(schema, name, pick, depth = 0) {
  if (typeof schema !== 'object' || !schema || depth > MAX_DEPTH) return WORD
  const choose = (/** @type {any[]} */ choices) => choices[pick.round % choices.length]
  const [type, branches] = [[schema.type].flat().find((one) => one !== 'null'), branchesOf(schema)]
  if ('const' in schema) return schema.const
  if (listed(schema.enum).length > 0) return choose(schema.enum)
  if (branches.length > 0) return valueOf(choose(branches), name, { ...pick, round: Math.floor(pick.round / branches.length) }, depth + 1)
  if (type === 'boolean') return choose([false, true])
  const offered = listed(schema.examples)[0] ?? schema.default
  if (offered !== undefined && offered !== null) return offered
  if (type === 'integer' || type === 'number') return Math.min(Math.max(LIMIT.test(name) ? AMPLE : 1, schema.minimum ?? 1), schema.maximum ?? Infinity)
  if (type === 'array') return Array.from({ length: Math.min(schema.minItems || 1, MAX_ITEMS) }, () => valueOf(schema.items, name, pick, depth + 1))
  if (type === 'object' || schema.properties) {
    const wanted = Object.entries(schema.properties ?? {}).filter(([key]) => pick.wants(key, depth) || listed(schema.required).includes(key))
    return Object.fromEntries(wanted.map(([key, inner]) => [key, valueOf(inner, key, pick, depth + 1)]))
  }
  const named = textFor(schema.format ?? name)
  const text = named === NOTES && PICTURE.test(schema.description) ? textFor('picture') : named
  if (!type && text === WORD) return { [WORD]: 1 }
  return text.padEnd(Math.min(schema.minLength ?? 0, MAX_LENGTH), 'x').slice(0, schema.maxLength)
}

/**
 * @param {any} schema
 * @returns {object[]} For every choice, with only what is required and with everything. Then with each optional
 *   parameter alone, since two may rule each other out.
 */
export function argumentsFor(schema) {
  const rounds = Array.from({ length: Math.min(choicesIn(schema), MAX_CHOICES) }, (_, round) => round)
  /** @type {Pick[]} */
  const picks = [
    ...[false, true].flatMap((withOptional) => rounds.map((round) => ({ round, wants: () => withOptional }))),
    ...Object.keys(schema?.properties ?? {}).slice(0, MAX_CHOICES).map((only) => /** @type {Pick} */ ({ round: 0, wants: (key, depth) => depth === 0 && key === only })),
  ]
  return [...new Set(picks.map((pick) => JSON.stringify(valueOf({ type: 'object', ...schema }, '', pick))))].map((text) => JSON.parse(text))
}

/**
 * @param {unknown} hint A command's, such as `[list | add <path>]`.
 * @returns {string[]} One input for each of its choices.
 */
export function inputsFor(hint) {
  // Any other hint is a sentence.
  if (typeof hint !== 'string' || !/[<[|]/.test(hint)) return []
  const filled = hint.replaceAll(/<([^<>|]*)>/g, (_, name) => textFor(name).split('\n')[0])
  return filled.split('|').map((choice) => choice.replaceAll(/[[\]()<>]|\.{3}|…/g, ' ').trim().replaceAll(/\s+/g, ' ')).filter(Boolean).slice(0, MAX_ITEMS)
}
