// The page's requests to the host.

const MAX_FAILURES = 100
const MAX_ANSWER = 300

export class Traffic {
  /** @type {Map<any, string>} Requests with no answer yet, and answers that are being read, with the step that made each. */
  #open = new Map()
  #step = ''
  #excused = new WeakSet()
  /** @type {Map<string, { url: string, method: string, path: string, status: number, answer: string, step?: string }>} */
  #failures = new Map()

  /**
   * @param {any} page
   * @param {string} origin
   * @param {import('./bundles.mjs').Bundles} bundles
   */
  constructor(page, origin, bundles) {
    page.on('request', (/** @type {any} */ request) => {
      if (request.url().startsWith(`${origin}/`)) this.#open.set(request, this.#step)
    })
    page.on('requestfailed', (/** @type {any} */ request) => this.#open.delete(request))
    page.on('response', async (/** @type {any} */ response) => {
      const request = response.request()
      if (!this.#open.has(request)) return
      // The page may drop a request before its body is read.
      const read = () => response.text().catch(() => '')
      if (response.status() >= 400) await this.#keepFailure(request, response.status(), read)
      else if (request.resourceType() === 'script') await bundles.learn(request.url(), read)
      this.#open.delete(request)
    })
  }

  /**
   * @param {any} request
   * @param {number} status
   * @param {() => Promise<string>} read
   */
  async #keepFailure(request, status, read) {
    if (this.#failures.size >= MAX_FAILURES) return
    const failure = { url: request.url(), method: request.method(), path: new URL(request.url()).pathname, status, answer: '', step: this.#open.get(request) }
    const key = `${failure.method} ${failure.path}`
    if (this.#failures.has(key)) return
    this.#failures.set(key, failure)
    failure.answer = (await read()).slice(0, MAX_ANSWER)
  }

  /** @param {string} step */
  begin(step) {
    this.#step = step
  }

  get isStepBusy() {
    return [...this.#open].some(([request, step]) => step === this.#step && !this.#excused.has(request))
  }

  excuseOpen() {
    for (const request of this.#open.keys()) this.#excused.add(request)
  }

  get isBusy() {
    return this.#open.size > 0
  }

  get awaitsScript() {
    return [...this.#open.keys()].some((request) => request.resourceType() === 'script')
  }

  get failures() {
    return [...this.#failures.values()]
  }
}
