// Search and filters for a long table. It only reads text and sets attributes, so no plugin's text is markup.
const page = /** @type {any} */ (globalThis).document
const [search, verdict, group, hidePassing, more, count] =
  ['search', 'verdict', 'group', 'hide-passing', 'more', 'count'].map(id => page.getElementById(id))
const rows = [...page.querySelectorAll('#plugins tbody tr')]
const step = Number(more.dataset.step)
let limit = step

/** Its name, its ranges and its findings. @param {any} row */
function textOf(row) {
  const evidence = page.getElementById(row.querySelector('a')?.hash.slice(1))
  return row.words ??= `${row.textContent} ${evidence?.textContent ?? ''}`.toLowerCase()
}

/** @param {string} list @param {string} item */
const has = (list, item) => !item || list.split(' ').includes(item)

function show() {
  const words = String(search.value).toLowerCase().split(/\s+/).filter(Boolean)
  let found = 0
  for (const row of rows) {
    const matches = has(row.dataset.verdicts, verdict.value) && has(row.dataset.groups, group.value)
      && !(hidePassing.checked && row.classList.contains('passing'))
      && words.every(word => textOf(row).includes(word))
    row.classList.toggle('off', !matches || ++found > limit)
  }
  count.textContent = `${Math.min(found, limit)} of ${found} shown`
  more.hidden = found <= limit
}

function restart() {
  limit = step
  show()
}

page.getElementById('filters').addEventListener('input', restart)
more.addEventListener('click', () => {
  limit += step
  show()
})
for (const link of page.querySelectorAll('[data-group]')) {
  link.addEventListener('click', () => {
    search.value = verdict.value = ''
    hidePassing.checked = false
    group.value = link.dataset.group
    restart()
  })
}
show()
