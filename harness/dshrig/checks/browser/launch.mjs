// Starts the browser. It runs in a driver's own process.
import { createRequire } from 'node:module'
import { tmpdir } from 'node:os'

const FLAGS = [
  '--no-proxy-server',
  '--disable-gpu',
  '--disable-software-rasterizer',
  // The first ones render the browser's own toolbar, which nobody sees. The last ones call home.
  '--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,WebUIReloadButton,InitialWebUI,PreloadTopChromeWebUI,'
    + 'SpareRendererForSitePerProcess,PaintHolding,MediaRouter,OptimizationHints,NetworkTimeServiceQuerying,Translate',
]

/**
 * The page reaches the trial's own ports and nothing else, also where no kernel sees to that.
 * @param {(number | undefined)[][]} [ports] Where the loopback is shared: each port of the trial, and the real one.
 */
function addressRules(ports) {
  const names = ['127.0.0.1', 'localhost']
  const own = ports?.flatMap(([port, real]) => names.map((name) => `MAP ${name}:${port} 127.0.0.1:${real}`))
  return `--host-resolver-rules=${[...(own ?? names.map((name) => `EXCLUDE ${name}`)), 'MAP * ~NOTFOUND'].join(', ')}`
}

/** @param {string} playwright Its folder. */
export const chromiumOf = (playwright) => createRequire(import.meta.url)(playwright).chromium

/** @type {(chromium: any, executablePath: string, ports?: (number | undefined)[][]) => Promise<any>} */
export function launch(chromium, executablePath, ports) {
  // On Linux the browser binds a socket in the temp folder, and dies if that path is over 107 bytes.
  process.chdir(tmpdir())
  const env = process.platform === 'linux' ? { ...process.env, TMPDIR: '.' } : process.env
  return chromium.launch({ executablePath, args: [...FLAGS, addressRules(ports)], env, timeout: 0 })
}

/** @param {any} browser */
export async function newPage(browser) {
  const page = await browser.newPage({ locale: 'en-US', reducedMotion: 'reduce', ignoreHTTPSErrors: true, acceptDownloads: false })
  page.setDefaultTimeout(0)
  return page
}
