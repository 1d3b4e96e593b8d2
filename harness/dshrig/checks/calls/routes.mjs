// Each route. Below a prefix, the paths that the plugin's source spells out.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { settings } from '../../trial/probe/settings.mjs'
import { callRoute } from '../scenarios/routes.mjs'
import { attempt } from './attempt.mjs'

const MAX_PATHS = 12
const WANTS_ANOTHER_METHOD = [400, 404, 405]

/** @param {import('./attempt.mjs').Surface} route */
function pathsOf({ name, frames }) {
  if (!name.endsWith('*')) return [name]
  const prefix = name.slice(0, -1).replace(/\/$/, '')
  const source = frames.length > 0 ? readFileSync(join(settings.profile, frames[0].path), 'utf8') : ''
  const spelled = [...source.matchAll(/["'`}](\/[\w./-]*\w)["'`]/g)].map(([, path]) => path)
  const below = spelled.filter((path) => path.startsWith(`${prefix}/`))
  return [...new Set([prefix || '/', ...(below.length > 0 ? below : spelled.filter((path) => path !== prefix).map((path) => prefix + path))])].slice(0, MAX_PATHS)
}

/** @type {import('./attempt.mjs').Driver} */
export async function* useRoutes(root, routes) {
  for (const surface of routes) {
    for (const route of pathsOf(surface)) {
      for (const given of [{ route, method: 'GET' }, { route, method: 'POST', body: {} }]) {
        let status = 0
        const result = await attempt(root, async (signal) => {
          const call = /** @type {any} */ ({ target: route, method: given.method, headers: {}, body: given.body ?? null })
          const answer = await callRoute(root, call, signal)
          status = answer.status ?? 0
          const outcome = answer.error || status >= 500 ? 'failed' : status >= 400 ? 'declined' : 'worked'
          return { outcome, error: answer.error, text: `${status >= 400 ? `status ${status}: ` : ''}${answer.text ?? ''}` }
        })
        yield [surface, { ...result, given }]
        if (!WANTS_ANOTHER_METHOD.includes(status)) break
      }
    }
  }
}
