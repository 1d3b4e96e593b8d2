// What a host and its plugins are denied. Loaded before any code of theirs, in every thread.
// Where the kernel confines them this only keeps the record. Where it cannot, this also refuses.
import { syncBuiltinESMExports } from 'node:module'
import { watchEnvironment } from './environment.mjs'
import { guardFiles } from './files.mjs'
import { guardNetwork, kernelOwnsPorts, ownLoopback } from './network.mjs'
import { guardProcesses, watchPrograms } from './processes.mjs'
import { floor } from './record.mjs'

/** @param {import('./record.mjs').Floor} settings */
export function lay(settings) {
  Object.assign(floor, settings)
  if (!kernelOwnsPorts()) ownLoopback()
  if (floor.tier === 'none') return
  guardNetwork()
  guardFiles()
  watchEnvironment()
  if (floor.tier === 'node') guardProcesses()
  else watchPrograms()
  syncBuiltinESMExports()
}
