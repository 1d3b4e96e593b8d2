// Touches of a host's private parts that only the reading of its shapes needs. Like internals.mjs, it imports nothing.

/** @type {(root: any, listener: (event: string, args: unknown[]) => void) => () => void} */
export const onArguments = (root, listener) =>
  root.on('internal/dispatch', (/** @type {unknown} */ _mode, /** @type {string} */ event, /** @type {unknown[]} */ args) => listener(event, args), { global: true })

/** @type {(root: any) => string[]} What services lend to every context, such as `on` and `effect`. */
export const mixinsOf = (root) => Object.keys(root.reflect.props).filter((name) => root.reflect.props[name].type === 'accessor')

/** @type {(slots: any) => string[]} Each name that the registry knows, declared or not. */
export const slotNames = (slots) =>
  Object.values(slots).flatMap((part) => (part instanceof Map ? [...part.keys()] : [])).filter((name) => typeof name === 'string')

/** @type {(root: any) => Promise<void> | undefined} */
export const refreshConversations = (root) => root.get('sessions').refresh?.()

/**
 * @param {any} modules
 * @param {string[]} packages Those with a browser half.
 * @returns {Promise<[string, unknown][]>} What a bundle can `require`.
 */
export async function requirable(modules, packages) {
  const halves = await Promise.all(packages.map(async (id) => /** @type {[string, unknown]} */ ([`${id}/client`, await modules.import(id)])))
  return [...halves, ...modules.seed]
}
