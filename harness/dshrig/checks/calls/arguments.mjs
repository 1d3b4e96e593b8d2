// Arguments from a tool's schema. They depend on nothing else, so both hosts get the same.

const MAX_CALLS = 8
const MAX_DEPTH = 5
const MAX_LENGTH = 200
/** @type {[RegExp, string][]} By a parameter's name or format. The files are those of trial/workspace.py. */
const TEXTS = [
  [/dir|folder|cwd|root|workspace|repo/i, '.'],
  [/image|picture|photo/i, 'picture.png'],
  [/path|file/i, 'notes.md'],
  [/url|uri|endpoint|link/i, 'https://example.invalid/'],
  [/e-?mail/i, 'someone@example.invalid'],
  [/date-time|timestamp|(^|_)at$|[a-z]At$/, '2099-01-01T09:00:00Z'],
  [/date/i, '2099-01-01'],
  [/uuid/i, '00000000-0000-4000-8000-000000000000'],
  [/cron/i, '0 9 * * *'],
  [/time_?zone|^tz$/i, 'UTC'],
  [/json/i, '{"a":1}'],
  [/csv/i, 'a,b\n1,2'],
  [/expr|formula/i, '1'],
]

/** @param {unknown} value */
const listed = (value) => (Array.isArray(value) ? value : [])

/** @param {any} schema */
const branchesOf = (schema) => [...listed(schema.oneOf), ...listed(schema.anyOf)].filter((branch) => branch?.type !== 'null')

/**
 * @param {any} schema
 * @returns {number} How many calls it takes to reach every choice in it.
 */
function choicesIn(schema, depth = 0) {
  if (typeof schema !== 'object' || !schema || depth > MAX_DEPTH) return 1
  const inner = [...Object.values(schema.properties ?? {}), schema.items, ...branchesOf(schema)]
  const own = [listed(schema.enum).length, branchesOf(schema).length, schema.type === 'boolean' ? 2 : 1]
  return Math.max(...own, ...inner.map((part) => choicesIn(part, depth + 1)))
}

/**
 * @param {any} schema
 * @param {string} name
 * @param {{ round: number, withOptional: boolean }} pick
 * @returns {unknown}
 */
function valueOf(schema, name, pick, depth = 0) {
  if (typeof schema !== 'object' || !schema || depth > MAX_DEPTH) return 'example'
  const choose = (/** @type {any[]} */ choices) => choices[pick.round % choices.length]
  const type = [schema.type].flat().find((one) => one !== 'null')
  if ('const' in schema) return schema.const
  if (listed(schema.enum).length > 0) return choose(schema.enum)
  if (branchesOf(schema).length > 0) return valueOf(choose(branchesOf(schema)), name, pick, depth + 1)
  if (type === 'boolean') return choose([false, true])
  const offered = listed(schema.examples)[0] ?? schema.default
  if (offered !== undefined && offered !== null) return offered
  if (type === 'integer' || type === 'number') return Math.min(Math.max(1, schema.minimum ?? 1), schema.maximum ?? Infinity)
  if (type === 'array') return Array.from({ length: Math.min(schema.minItems || 1, MAX_CALLS) }, () => valueOf(schema.items, name, pick, depth + 1))
  if (type === 'object' || schema.properties) {
    const wanted = Object.entries(schema.properties ?? {}).filter(([key]) => pick.withOptional || listed(schema.required).includes(key))
    return Object.fromEntries(wanted.map(([key, inner]) => [key, valueOf(inner, key, pick, depth + 1)]))
  }
  const text = TEXTS.find(([pattern]) => pattern.test(schema.format ?? name))?.[1] ?? 'example'
  return text.padEnd(Math.min(schema.minLength ?? 0, MAX_LENGTH), 'x').slice(0, schema.maxLength)
}

/**
 * @param {any} schema
 * @returns {object[]} With only what is required, and with everything, each for every choice.
 */
export function argumentsFor(schema) {
  const rounds = Array.from({ length: Math.min(choicesIn(schema), MAX_CALLS) }, (_, round) => round)
  const made = [false, true].flatMap((withOptional) => rounds.map((round) => valueOf({ type: 'object', ...schema }, '', { round, withOptional })))
  return [...new Set(made.map((value) => JSON.stringify(value)))].map((text) => JSON.parse(text))
}
