// A process of its own: reads an order from stdin, opens the web UI, and writes what page.mjs read to stdout.
import { createRequire } from 'node:module'
import { tmpdir } from 'node:os'
import { json } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { pageScript } from '../browser/page-script.mjs'

const POLL_MS = 100
const STEADY_READS = 5
const MAX_READS = 100

const order = /** @type {{ url: string, browser: string, playwright: string, workspace: string, ports?: number[][] }} */ (await json(process.stdin))

async function read() {
  const own = order.ports?.map(([port, real]) => `MAP 127.0.0.1:${port} 127.0.0.1:${real}`) ?? ['EXCLUDE 127.0.0.1']
  const args = ['--no-proxy-server', '--disable-gpu', `--host-resolver-rules=${[...own, 'MAP * ~NOTFOUND'].join(', ')}`]
  const env = process.platform === 'linux' ? { ...process.env, TMPDIR: '.' } : process.env
  const { chromium } = createRequire(import.meta.url)(order.playwright)
  const browser = await chromium.launch({ executablePath: order.browser, args, env, timeout: 0 })
  const page = await browser.newPage({ locale: 'en-US', reducedMotion: 'reduce', ignoreHTTPSErrors: true })
  page.setDefaultTimeout(0)
  await page.addInitScript(pageScript('../api/page.mjs'))
  await page.goto(order.url, { waitUntil: 'domcontentloaded' })
  while (!(await page.evaluate('dshrigShapes.isUp()'))) await sleep(POLL_MS)
  await page.evaluate(`dshrigShapes.converse(${JSON.stringify(order.workspace)})`)
  // Stores fill as the host answers, and give no common sign of being done.
  for (let last = '', steady = 0, reads = 0; reads < MAX_READS; reads += 1, await sleep(POLL_MS)) {
    const now = await page.evaluate('dshrigShapes.read()')
    steady = now === last ? steady + 1 : 0
    last = now
    if (steady === STEADY_READS) return now
  }
  throw new Error('the web UI never comes to rest')
}

// On Linux the browser binds a socket in the temp folder, and dies if that path is over 107 bytes.
process.chdir(tmpdir())
const result = await read().catch((error) => JSON.stringify({ failure: String(error.message).split('\n')[0].replaceAll(order.url, '<url>') }))
process.stdout.write(result, () => process.exit())
