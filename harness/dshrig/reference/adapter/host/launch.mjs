// Node cannot move its own descriptors. So the host is a child, with the link on 3 and 4 and stderr for its
// stdout: nothing that a plugin or its children print or read can touch the protocol.
import { spawn } from 'node:child_process'
import { join } from 'node:path'

const options = ['--experimental-import-meta-resolve', '--disable-warning=ExperimentalWarning']
spawn(process.execPath, [...options, join(import.meta.dirname, 'main.mjs')], {
  cwd: process.argv[2],
  stdio: ['ignore', 2, 2, 0, 1],
  windowsHide: true,
}).on('exit', (status) => process.exit(status ?? 1))
