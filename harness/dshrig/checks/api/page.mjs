// Runs in the page, before its scripts. Reads the services, modules and slots of a web UI that shows a conversation.
import { membersOf } from '../../diff/probe/members.mjs'
import { fibersOf, isContext, mixinsOf, need, rootOf, servicesOf, stateOf, unproxied } from '../../internals.mjs'
import {
  clientPackages, createConversation, refreshConversations, requirable, showConversation, slotNames, slotRegistry, splashOf, watchClient,
} from '../browser/page-internals.mjs'
import { Shapes, attempt } from './shapes.mjs'

const page = /** @type {any} */ (globalThis)
/** @type {any} */
let root
/** @type {any} */
let modules
/** @type {string} */
let conversation

/** @type {unknown} */
let misread

/** @param {() => void} touch */
function guarded(touch) {
  try {
    touch()
  } catch (error) {
    misread ??= error
  }
}

watchClient(page, guarded, (ctx) => (root = rootOf(ctx)), (created) => (modules = created))

page.dshrigShapes = {
  isUp() {
    if (misread) throw misread
    const splash = splashOf(page.document)
    need(!splash?.refusal, 'a web UI that starts')
    return Boolean(root) && !splash && fibersOf(root).every((fiber) => stateOf(fiber) !== 'loading')
  },
  async converse(/** @type {string} */ workspace) {
    conversation = await createConversation(root, workspace)
    showConversation(root, conversation)
    // The page's own record of a conversation that it has just made lacks fields that the host's has.
    await refreshConversations(root)
  },
  async read() {
    const services = servicesOf(root).filter(({ value }) => Object(value) === value)
    const names = new Map(services.map(({ name, value }) => [value, name]))
    const shapes = new Shapes(membersOf, (value) => (isContext(value) === true ? 'ctx' : names.get(value) ?? names.get(unproxied(value))))
    for (const { name, value } of services) shapes.describe(name, value, 3)
    // `remote.sessions` is a service of its own, and is reached as a member of `remote`.
    for (const { name } of services.filter((one) => one.name.includes('.'))) shapes.lead(name.replace(/\.[^.]*$/, ''), name.replace(/.*\./, ''), name)
    shapes.result('sessions', 'binding', attempt(() => root.get('sessions').binding(conversation)), 2)
    for (const name of [...Object.keys(membersOf(root)), ...mixinsOf(root)]) shapes.lead('ctx', name, '')
    const slots = need(slotRegistry(root), 'its slots')
    const required = await requirable(modules, clientPackages(modules))
    return JSON.stringify({
      ...shapes.toJSON(),
      services: servicesOf(root).map(({ name }) => name),
      slots: need(slotNames(slots).filter((name) => slots.spec(name)), 'its slots'),
      modules: Object.fromEntries(required.map(([name, exported]) => [name, Object.keys(exported ?? {})])),
    })
  },
}
