// A process of its own: reads an order from stdin, opens the web UI, and writes what page.mjs read to stdout.
import { json } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { chromiumOf, launch, newPage } from '../browser/launch.mjs'
import { pageScript } from '../browser/page-script.mjs'

const POLL_MS = 100
const STEADY_READS = 5
const MAX_READS = 100

const order = /** @type {{ url: string, browser: string, playwright: string, workspace: string, ports?: number[][] }} */ (await json(process.stdin))

async function read() {
  const page = await newPage(await launch(chromiumOf(order.playwright), order.browser, order.ports))
  await page.addInitScript(pageScript(new URL('page.mjs', import.meta.url)))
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

const result = await read().catch((error) => JSON.stringify({ failure: String(error.message).split('\n')[0] }))
process.stdout.write(result, () => process.exit())
