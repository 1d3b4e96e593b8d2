// Prints, for each manifest, the versions that a host's own version gate admits.
import { readFileSync } from 'node:fs'

const { evaluatePluginCompatibility } = await import(process.argv[2])
const { versions, manifests } = JSON.parse(readFileSync(process.argv[3], 'utf8'))

console.log(JSON.stringify(manifests.map(fields => versions.filter(version =>
  !evaluatePluginCompatibility({ name: 'sample', version: '1.0.0', ...fields }, {}, version)))))
