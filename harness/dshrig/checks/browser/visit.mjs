// A process of its own: starts a browser, reads an order from stdin, opens the web UI, and writes what it saw to stdout.
import { enableCompileCache, flushCompileCache } from 'node:module'
import { json } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { Bundles } from './bundles.mjs'
import { chromiumOf, launch, newPage } from './launch.mjs'
import { pageScript } from './page-script.mjs'
import { Tour } from './tour.mjs'
import { Traffic } from './traffic.mjs'

/**
 * What is known before the host starts.
 * @typedef {object} Outfit
 * @property {string} browser
 * @property {string} playwright
 * @property {string} profile
 * @property {Record<string, string>} bundles
 * @property {Record<string, string>} traced By rewritten bundle, the global that it calls.
 * @property {{ folder: string, fills: boolean } | null} compileCache
 * @property {number} stallMs How long the page may stand still.
 * @property {string[]} patientWith The plugins that showed a loss in the trial that this one repeats.
 * @property {boolean} sharesLoopback
 */
/** @typedef {import('./tour.mjs').Ground & { url: string, ports?: (number | undefined)[][] }} Order With each port of the trial, and the real one. */

const TURN_MS = 40
const QUIET_TURNS = 3
const GRACE_MS = 2000
const PATIENT_GRACE_MS = 10_000
const WATCH_MS = 500
// The probe gives a stage six, and then calls the host stalled.
const STALLS_PER_VISIT = 4

const outfit = /** @type {Outfit} */ (JSON.parse(process.argv[2]))
// A host that ends before the visit gives no order.
const ordering = /** @type {Promise<Order>} */ (json(process.stdin).catch(() => process.exit()))
const bundles = new Bundles(outfit.profile, outfit.bundles)
let answers = 0
let isTouring = false

/** @type {(page: any, call: string) => Promise<any>} As text, which Playwright hands over much faster. */
const read = async (page, call) => JSON.parse(await page.evaluate(`JSON.stringify(${call})`))

/** @type {(stacks: string[], folders: string[]) => boolean} */
const comeFrom = (stacks, folders) => stacks.flatMap((stack) => bundles.frames(stack)).some(({ path }) => folders.some((folder) => path.startsWith(folder)))

/**
 * Waits for the tree, then for late work. Time is counted in the page's answers, so a loaded machine gets more.
 * @param {any} page
 * @param {Traffic} traffic
 * @param {string[]} patientWith
 * @returns {Promise<string | undefined>} Why the UI is not up.
 */
async function settle(page, traffic, patientWith = []) {
  for (let steps = 0, stillMs = 0, lateMs = 0, quietTurns = 0; ; await sleep(TURN_MS)) {
    const pulse = await read(page, `dshrigTree.pulse(${JSON.stringify(traffic.openUrls)})`).catch((/** @type {Error} */ error) => {
      // A plugin may reload the page.
      if (!error.message.includes('context was destroyed')) throw error
    })
    if (!pulse) continue
    answers += 1
    stillMs = pulse.steps === steps && !traffic.awaitsScript ? stillMs + TURN_MS : 0
    steps = pulse.steps
    if (pulse.isUp || (pulse.refusal && !pulse.isLoading)) {
      lateMs += TURN_MS
      const hasLateWork = pulse.isUp && (traffic.openUrls.length > 0 || comeFrom(pulse.timers, ['']))
      quietTurns = hasLateWork || stillMs === 0 ? 0 : quietTurns + 1
      const isPatient = comeFrom([...pulse.timers, ...pulse.requesters], patientWith)
      if (quietTurns < QUIET_TURNS && lateMs < (isPatient ? PATIENT_GRACE_MS : GRACE_MS)) continue
    } else if (stillMs < outfit.stallMs) continue
    traffic.giveUp()
    if (pulse.isUp) return undefined
    return pulse.refusal ? `the web UI shows "${pulse.refusal.replaceAll(/\s+/g, ' ').slice(0, 300)}"` : 'the web UI never finishes loading'
  }
}

/**
 * Resolves once the page has used up its processor time without answering.
 * @param {any} browser
 */
async function blocked(browser) {
  const session = await browser.newBrowserCDPSession()
  for (let heard = -1, since = 0; ; ) {
    await sleep(WATCH_MS)
    /** @type {{ processInfo: { type: string, cpuTime: number }[] }} */
    const { processInfo } = await session.send('SystemInfo.getProcessInfo')
    const usedMs = 1000 * Math.max(0, ...processInfo.filter(({ type }) => type === 'renderer').map(({ cpuTime }) => cpuTime))
    if (heard !== answers) [heard, since] = [answers, usedMs]
    if (usedMs - since > outfit.stallMs) return { failure: 'the web UI stops responding' }
  }
}

/**
 * @param {any} value
 * @returns {any} The same, with each `stack` turned into the frames of plugin code on it.
 */
function located(value) {
  if (Array.isArray(value)) return value.map(located)
  if (typeof value !== 'object' || value === null) return value
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => (key === 'stack' ? ['frames', bundles.frames(inner ?? '')] : [key, located(inner)])))
}

/** @param {any} seen */
function mayHaveFindings({ failure, parts, slots, errors, requests }) {
  const unstarted = parts.filter((/** @type {any} */ part) => part.state !== 'active')
  const missing = slots.filter((/** @type {any} */ use) => use.state === 'missing')
  const suspects = [...unstarted, ...missing, ...errors, ...errors.map((/** @type {any} */ error) => error.fault)]
  return failure || outfit.patientWith.length > 0 || requests.length > 0 || suspects.some(({ frames }) => frames?.length > 0)
}

/**
 * @param {any} described The page's errors and requests.
 * @param {Traffic} traffic
 */
function troubles({ errors, requesters }, traffic) {
  const makersOf = (/** @type {string[]} */ urls) => [...new Set(urls.flatMap((url) => bundles.frames(requesters[url]).map(({ path }) => path)))]
  const urls = Object.keys(requesters)
  const askers = { askers: makersOf(urls), outside_askers: makersOf(urls.filter((url) => !traffic.isToHost(url))) }
  return { ...located({ errors, requests: traffic.failures.map(({ url, ...request }) => ({ ...request, stack: requesters[url] })) }), ...askers }
}

/** @param {any} page */
async function picture(page) {
  await page.evaluate('dshrigTree.setSeen(true)')
  const image = await page.screenshot()
  await page.evaluate('dshrigTree.setSeen(false)')
  return image.toString('base64')
}

/**
 * Each counts as it was first seen, which for a skin is after a control has turned it on.
 * @param {any} page
 * @param {any} seen
 */
async function addProperties(page, seen) {
  const stacks = /** @type {string[]} */ (await read(page, 'dshrigStyles.stacks()'))
  const owners = Object.fromEntries(stacks.flatMap((stack) => bundles.frames(stack).slice(0, 1).map(({ path }) => [stack, path])))
  if (Object.keys(owners).length === 0) return
  for (const { name, state, frames: [setter] } of located(await read(page, `dshrigStyles.describe(${JSON.stringify(owners)})`))) {
    seen.properties.push({ name, state, frames: [bundles.declaration(name, setter)] })
  }
}

/**
 * What loaded and what is in the slots is read here, before any control can change it.
 * @param {any} page
 * @param {Traffic} traffic
 */
async function firstScreen(page, traffic) {
  const failure = await settle(page, traffic, outfit.patientWith)
  const { requesters, errors, slots, blindings, lostGuards, ...found } = await read(page, 'dshrigTree.describe()')
  const ownSlots = slots.filter((/** @type {any} */ use) => bundles.frames(use.stack).length > 0)
  const hindrances = located(blindings).filter((/** @type {any} */ { frames, caller }) => !caller || (caller.frames[0] && caller.frames[0].path !== frames[0]?.path))
  // Such as a promise that is rejected with a string.
  const placeless = errors.filter((/** @type {any} */ { stack, fault }) => !/https?:\/\//.test(stack + fault.stack))
  const seen = { ...located({ failure, ...found, slots: ownSlots }), ...troubles({ errors, requesters }, traffic), properties: [], hindrances, unattributed: lostGuards + placeless.length }
  // A plugin may reload the page.
  if (!failure) await addProperties(page, seen).catch(() => {})
  return mayHaveFindings(seen) ? { ...seen, screenshot: await picture(page) } : seen
}

/**
 * @param {any} page
 * @param {Traffic} traffic
 * @param {Order} order
 * @param {any} seen Is added to as the tour goes on, so that it holds all there is if the page is lost.
 */
async function useAll(page, traffic, order, seen) {
  let [known, hasPicture] = ['', false]
  /** @param {Partial<import('./tour.mjs').Survey>} survey Without it, the errors are read in any case. */
  const keep = async ({ errors, isRestyled } = {}) => {
    answers += 1
    Object.assign(seen, { steps: [...tour.steps], surfaces: located(tour.surfaces) })
    if (isRestyled) await addProperties(page, seen).catch(() => {})
    const counts = `${errors} ${traffic.failures.length}`
    if (counts === known) return
    known = counts
    Object.assign(seen, troubles(await read(page, 'dshrigErrors.describe()'), traffic))
    if (hasPicture || !seen.errors.some((/** @type {any} */ { step, kind, frames, fault }) => step && kind !== 'logged' && frames.length + fault.frames.length > 0)) return
    hasPicture = true
    seen.screenshot = await picture(page)
  }
  const tour = new Tour(page, traffic, bundles, keep)
  await tour.take(order)
  if (tour.steps.size > 0) await settle(page, traffic)
  await keep()
  const drawings = located(await read(page, 'dshrigDrawings.describe()'))
  // What it draws into a plugin's entry is that plugin's to hide.
  seen.drawings = drawings.filter((/** @type {any} */ { frames, entry }) => frames.length > 0 && entry.frames.length === 0)
  seen.trace = { files: Object.keys(outfit.traced), sightings: located(await read(page, 'dshrigSightings')) }
}

/** @param {any} browser */
async function openPage(browser) {
  const page = await newPage(browser)
  page.on('popup', (/** @type {any} */ popup) => popup.close().catch(() => {}))
  for (const script of ['page-errors.mjs', 'page-use.mjs', 'page-tree.mjs', 'page-styles.mjs', 'page-drawings.mjs']) await page.addInitScript(pageScript(new URL(script, import.meta.url)))
  const recorder = pageScript(new URL('../trace/recorder.mjs', import.meta.url))
  await page.addInitScript(`${recorder}\nrecord(${JSON.stringify(Object.values(outfit.traced))})\nglobalThis.dshrigSightings = sightings`)
  return page
}

/**
 * @param {any} page
 * @param {Order} order
 * @param {Promise<unknown>} hang
 */
async function visit(page, order, hang) {
  const deadline = sleep(outfit.stallMs * STALLS_PER_VISIT)
  const traffic = new Traffic(page, new URL(order.url).origin, bundles)
  const response = await page.goto(order.url, { waitUntil: 'domcontentloaded' })
  if (await page.evaluate(`!globalThis.__ModuleLoader__ && document.querySelector('input[type=password]') !== null`)) return { failure: 'a login page stands before the web UI' }
  if (!response.ok()) return { failure: `the web UI answers with status ${response.status()}` }
  const seen = await firstScreen(page, traffic)
  isTouring = true
  // A tour that breaks off leaves the rest unused, and is no failure of the visit.
  if (!seen.failure && !seen.unreadable) await Promise.race([useAll(page, traffic, order, seen), hang, deadline]).catch(() => {})
  return seen
}

/** @param {any} error */
function failed(error) {
  return { failure: String(error.message).split('\n')[0] }
}

if (outfit.compileCache) enableCompileCache(outfit.compileCache.folder)
const chromium = chromiumOf(outfit.playwright)
if (outfit.compileCache?.fills) flushCompileCache()
const result = await launch(chromium, outfit.browser, outfit.sharesLoopback ? (await ordering).ports : undefined)
  .then(async (/** @type {any} */ browser) => {
    const [page, order] = await Promise.all([openPage(browser), ordering])
    const hang = blocked(browser)
    const visiting = visit(page, order, hang)
    return Promise.race([visiting, hang.then((failure) => (isTouring ? visiting : failure))])
  })
  .catch(failed)
await ordering
// Playwright kills its browser as this process exits, which is much quicker than closing it.
process.stdout.write(JSON.stringify(result), () => process.exit())
