// For each list of ranges, the versions that meet them all, by the rule of DSH's version gate.
const { readFileSync } = require('node:fs')

const [semverFolder, questionFile] = process.argv.slice(2)
const semver = require(String(semverFolder))
/** @type {{ versions: string[], requirements: string[][] }} */
const { versions, requirements } = JSON.parse(readFileSync(String(questionFile), 'utf8'))

const admitted = requirements.map(ranges => versions.filter(version =>
  ranges.every(range => range.trim() !== '' && semver.satisfies(version, range, { includePrerelease: true }))))
process.stdout.write(JSON.stringify(admitted))
