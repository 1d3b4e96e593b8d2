// Runs in the page, in a scope of its own, before its scripts. Keeps its errors, and who began each request and short timer.
import { guardGlobals, guardStacks, lostGuards, sitesBelow, stackOf } from '../../trial/floor/stacks.mjs'
import { scriptName } from './script-name.mjs'

const page = /** @type {any} */ (globalThis)
const MAX_ERRORS = 200
const MAX_TEXT = 1000
const SHORT_TIMER_MS = 1500
// A loop that re-arms its timer is polling, and would never be done.
const TIMERS_PER_PLACE = 3
/** @type {Map<unknown, { kind: string, stack: string, slot?: string, step: string }>} */
const errors = new Map()
let step = ''
/** @type {Set<unknown>} Errors that are reported as the fault of a part. */
const told = new Set()
/** @type {Map<string, string>} */
const requesters = new Map()
/** @type {Map<unknown, string>} */
const unfinished = new Map()
/** @type {Map<string, number>} */
const timersByPlace = new Map()
/** @type {Map<string, { stack: string, caller?: { stack: string } }>} Changes of globals that may have hidden something. */
const blindings = new Map()

/** @returns {string} */
const stackHere = () =>
  sitesBelow(stackHere).map((site) => `    at ${scriptName(site.getScriptNameOrSourceURL() ?? '')}:${site.getLineNumber()}:${site.getColumnNumber()}`).join('\n')

/** @type {import('../../trial/floor/stacks.mjs').OnBlinded} */
const noteBlinded = (changer, caller) => {
  if (blindings.size < MAX_ERRORS) blindings.set(changer + caller, { stack: changer, caller: caller === undefined ? undefined : { stack: caller } })
}

guardStacks(noteBlinded)
// A trial has only loopback, which the browser calls offline, and then the client would not connect.
Object.defineProperty(page.Navigator.prototype, 'onLine', { get: () => true })

/** @param {any} thrown */
const faultOf = (thrown) => ({
  name: thrown instanceof Error ? thrown.name : '',
  message: String(thrown?.message ?? thrown).slice(0, MAX_TEXT),
  stack: `${stackOf(thrown)}\n${stackOf(thrown?.cause)}`,
})

/**
 * @param {string} kind
 * @param {unknown} error
 * @param {string} [slot]
 */
const keep = (kind, error, where = '', slot) => {
  // The client logs an error before and after it deals with it.
  const isNews = errors.has(error) ? kind === 'render' || errors.get(error)?.kind === 'logged' : errors.size < MAX_ERRORS
  if (isNews) errors.set(error, { kind, stack: where, slot, step: errors.get(error)?.step ?? step })
}

/**
 * @param {any} owner
 * @param {string} name
 * @param {(args: any[], result: any) => void} listener
 */
const after = (owner, name, listener) => {
  owner[name] = new Proxy(owner[name], {
    apply(target, self, args) {
      const result = Reflect.apply(target, self, args)
      listener(args, result)
      return result
    },
  })
}

/** @param {any} target */
const noteRequest = (target) => {
  const url = URL.parse(String(target?.url ?? target), page.document.baseURI)
  if (url) requesters.set(url.href, stackHere())
}

// A syntax error has no stack, only the place that the event gives.
page.addEventListener('error', (/** @type {any} */ event) => {
  if (event.error) keep('uncaught', event.error, `    at ${event.filename}:${event.lineno}:${event.colno}`)
})
page.addEventListener('unhandledrejection', (/** @type {any} */ event) => keep('uncaught', event.reason))
after(console, 'error', (args) => {
  const words = args.filter((arg) => typeof arg === 'string').join(' ')
  keep('logged', args.find((arg) => arg instanceof Error) ?? words, stackHere())
})
after(console, 'warn', (args) => {
  const error = args.find((arg) => arg instanceof Error)
  if (error) keep('logged', error, stackHere())
})
after(page, 'fetch', ([target]) => noteRequest(target))
after(page.XMLHttpRequest.prototype, 'open', ([, target]) => noteRequest(target))

const setTimer = page.setTimeout.bind(page)
after(page, 'setTimeout', ([, delay = 0], timer) => {
  if (delay > SHORT_TIMER_MS) return
  const place = stackHere()
  const count = (timersByPlace.get(place) ?? 0) + 1
  timersByPlace.set(place, count)
  if (count > TIMERS_PER_PLACE) return
  unfinished.set(timer, place)
  setTimer(() => unfinished.delete(timer), delay)
})
after(page, 'clearTimeout', ([timer]) => unfinished.delete(timer))
guardGlobals(noteBlinded)

page.dshrigErrors = {
  stack: stackHere,
  /** The innermost line of a script of the page. */
  caller: () => /^.*https?:\/\/.*$/m.exec(stackHere())?.[0] ?? '',
  keep,
  begin: (/** @type {string} */ next) => void (step = next),
  /** @param {unknown} error */
  tell(error) {
    told.add(error)
    return faultOf(error)
  },
  count: () => errors.size,
  /** @param {string[]} urls Of the requests that are open. */
  waiters: (urls) => ({ timers: [...unfinished.values()], requesters: urls.map((url) => requesters.get(url) ?? '') }),
  describe: () => ({
    errors: [...errors]
      .filter(([error]) => !told.has(error) && !told.has(/** @type {any} */ (error)?.cause))
      .map(([error, kept]) => ({ ...kept, fault: faultOf(error) })),
    blindings: [...blindings.values()],
    lostGuards: lostGuards(),
    requesters: Object.fromEntries(requesters),
  }),
}
