// The page's requests to the host.

const MAX_FAILURES = 100
const MAX_ANSWER = 300

export class Traffic {
  /** @type {Set<any>} Requests with no answer yet, and answers that are being read. */
  #open = new Set()
  /** @type {Map<string, { url: string, method: string, path: string, status: number, answer: string }>} */
  #failures = new Map()

  /**
   * @param {any} page
   * @param {string} origin
   * @param {import('./bundles.mjs').Bundles} bundles
   */
  constructor(page, origin, bundles) {
    page.on('request', (/** @type {any} */ request) => {
      if (request.url().startsWith(`${origin}/`)) this.#open.add(request)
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
    const failure = { url: request.url(), method: request.method(), path: new URL(request.url()).pathname, status, answer: '' }
    this.#failures.set(`${failure.method} ${failure.path}`, failure)
    failure.answer = (await read()).slice(0, MAX_ANSWER)
  }

  get isBusy() {
    return this.#open.size > 0
  }

  get awaitsScript() {
    return [...this.#open].some((request) => request.resourceType() === 'script')
  }

  get failures() {
    return [...this.#failures.values()]
  }
}
