// Preloaded with `node --import`. A row of its own would come too late to see the first failures,
// and would be rolled back with them.
import { isMainThread } from 'node:worker_threads'

// Workers and forked children inherit the flag, but they are not the host.
if (isMainThread && process.env.DSHRIG_PROBE) await import('./watch.mjs')
