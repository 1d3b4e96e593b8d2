// The page's requests to the host.
import { EventEmitter, once } from 'node:events'

const ORNAMENTS = new Set(['image', 'font', 'media'])
const MAX_FAILURES = 100
const MAX_ANSWER = 300

/** @param {any} request */
const routeOf = (request) => `${request.method()} ${new URL(request.url()).pathname}`

export class Traffic {
  /** @type {Map<any, string>} Requests with no answer yet, and answers that are being read, with the step that made each. */
  #open = new Map()
  #step = ''
  /** @type {Set<string>} Routes that have outlasted a wait and not answered since, such as long polls. */
  #lasting = new Set()
  #hasAnswers = false
  #events = new EventEmitter()
  /** @type {Map<string, { url: string, method: string, path: string, status: number, answer: string, step?: string }>} */
  #failures = new Map()

  /**
   * @param {any} page
   * @param {string} origin
   * @param {import('./bundles.mjs').Bundles} bundles
   */
  constructor(page, origin, bundles) {
    this.isToHost = (/** @type {string} */ url) => url.startsWith(`${origin}/`)
    page.on('request', (/** @type {any} */ request) => {
      if (this.isToHost(request.url())) this.#open.set(request, this.#step)
    })
    page.on('requestfailed', (/** @type {any} */ request) => this.#close(request))
    page.on('response', async (/** @type {any} */ response) => {
      const request = response.request()
      if (!this.#open.has(request)) return
      this.#lasting.delete(routeOf(request))
      // The page may drop a request before its body is read.
      const read = () => response.text().catch(() => '')
      if (response.status() >= 400) await this.#keepFailure(request, response.status(), read)
      else if (request.resourceType() === 'script') await bundles.learn(request.url(), read)
      this.#close(request)
    })
  }

  /** @param {any} request */
  #close(request) {
    this.#hasAnswers ||= this.#isOfStep(request)
    this.#open.delete(request)
    this.#events.emit('close')
  }

  /**
   * @param {any} request
   * @param {number} status
   * @param {() => Promise<string>} read
   */
  async #keepFailure(request, status, read) {
    if (this.#failures.size >= MAX_FAILURES) return
    const failure = { url: request.url(), method: request.method(), path: new URL(request.url()).pathname, status, answer: '', step: this.#open.get(request) }
    const key = routeOf(request)
    if (this.#failures.has(key)) return
    this.#failures.set(key, failure)
    failure.answer = (await read()).slice(0, MAX_ANSWER)
  }

  /** @param {string} step */
  begin(step) {
    this.#step = step
  }

  get #awaited() {
    return [...this.#open.keys()].filter((request) => !this.#lasting.has(routeOf(request)))
  }

  /** @returns {string[]} Those that are worth waiting for. */
  get openUrls() {
    return this.#awaited.map((request) => request.url())
  }

  /** @param {any} request */
  #isOfStep(request) {
    return this.#open.get(request) === this.#step && !ORNAMENTS.has(request.resourceType())
  }

  /**
   * Waits for this step's requests.
   * @param {AbortSignal} signal Ends the wait.
   * @returns {Promise<boolean>} Whether any has ended since the last call, which the page may not have shown yet.
   */
  async finishStep(signal) {
    while (!signal.aborted && this.#awaited.some((request) => this.#isOfStep(request))) await once(this.#events, 'close', { signal }).catch(() => this.giveUp())
    const hasAnswers = this.#hasAnswers
    this.#hasAnswers = false
    return hasAnswers
  }

  /** No later move waits for what is open now. */
  giveUp() {
    for (const request of this.#open.keys()) this.#lasting.add(routeOf(request))
  }

  get awaitsScript() {
    return [...this.#open.keys()].some((request) => request.resourceType() === 'script')
  }

  get failures() {
    return [...this.#failures.values()]
  }
}
