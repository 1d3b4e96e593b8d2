// Preloaded with `node --import`, so that the host boots exactly as it does for its users.
import { pathToFileURL } from 'node:url'
import { isMainThread } from 'node:worker_threads'

// Workers and forked children inherit the flag, but they are not the host.
if (isMainThread && process.env.DSHRIG_BRIDGE) {
  const { port, secret, cordis } = JSON.parse(process.env.DSHRIG_BRIDGE)
  delete process.env.DSHRIG_BRIDGE
  const { Peer } = await import('./peer.mjs')
  const { followBoot } = await import('./boot.mjs')
  const { locatePackages, describePlugin, importOutside } = await import('./packages.mjs')
  const { importDrivers } = await import('./probe.mjs')
  const { newDrivers, originOf, watchPlugins } = await importDrivers()
  const peer = new Peer({ port, secret }, {
    newDrivers,
    locatePackages,
    describePlugin,
    importOutside,
    ...(await import('./scopes.mjs')),
    ...(await import('./shapes.mjs')),
    ...followBoot(await import(pathToFileURL(cordis).href), watchPlugins),
  })
  peer.values.originOf = originOf
}
