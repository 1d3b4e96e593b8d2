// Runs in the page. Tells what a control is, and uses it. Events go straight to it, so no dialog can be in the way.

const CONTROLS = 'button, summary, select, textarea, input, [role=button], [role=tab], [role=switch], [role=menuitem], [role=option]'
const NOT_FOR_US = ':disabled, [aria-disabled=true], [readonly], [type=file], [type=hidden], [type=password]'
// These may end the host or take the plugin apart, and other checks would blame it for that.
const DRASTIC = /restart|reboot|shut ?down|\b(quit|exit|kill)\b|install|upgrade|update now|safe mode|roll ?back|(log|sign) ?out|重启|退出|关机|卸载|安装|升级|立即更新|安全模式|回滚/i
const LEAVING = /^(close|cancel|back|dismiss|hide|[×✕✖x]$|关闭|取消|返回|收起)/i
const TEXTS = { url: 'https://example.invalid/', email: 'dshrig@example.invalid', number: '1', text: 'dshrig', search: 'dshrig', textarea: 'dshrig' }

/** @type {(element: any, props: any) => boolean} */
export const isControl = (element, props) => element.matches(CONTROLS) || Boolean(props.onClick)

/** @param {any} element */
export function labelOf(element) {
  const texts = [element.ariaLabel, element.labels?.[0]?.textContent, element.matches('select, textarea') ? '' : element.textContent, element.title, element.placeholder]
  return String(texts.find((text) => text?.trim()) ?? element.localName).trim().replaceAll(/\s+/g, ' ').slice(0, 40)
}

/** @param {any} element A switch often hides its input behind a label. */
export const isUsable = (element) =>
  !element.matches(NOT_FOR_US) && (element.labels?.[0] ?? element).checkVisibility() && !DRASTIC.test(`${labelOf(element)} ${element.title}`)

/** @param {any} element Such as a close button or a dialog's backdrop, which would take the other controls away. */
export const isWayOut = (element) => LEAVING.test(labelOf(element)) || Boolean(element.querySelector(CONTROLS))

/**
 * @param {any} element
 * @param {string} value
 */
function enter(element, value) {
  // React overrides the element's own setter, and takes what goes through that for no change.
  Reflect.set(Object.getPrototypeOf(element), 'value', value, element)
  for (const type of ['input', 'change']) element.dispatchEvent(new Event(type, { bubbles: true }))
}

/** @param {any} element */
export function operate(element) {
  const text = Reflect.get(TEXTS, element.type ?? '')
  if (element.matches('select')) return enter(element, [...element.options].find((one) => !one.selected && !one.disabled)?.value ?? element.value)
  if (text && element.matches('input, textarea')) return enter(element, element.value || text)
  const { MouseEvent, PointerEvent } = /** @type {any} */ (globalThis)
  const { x, y, width, height } = element.getBoundingClientRect()
  const details = { bubbles: true, cancelable: true, composed: true, clientX: x + width / 2, clientY: y + height / 2 }
  // Pointer 1 is the mouse, which a handler can capture.
  const pointer = { ...details, pointerId: 1, pointerType: 'mouse', isPrimary: true }
  for (const phase of ['down', 'up']) {
    element.dispatchEvent(new PointerEvent(`pointer${phase}`, pointer))
    element.dispatchEvent(new MouseEvent(`mouse${phase}`, details))
  }
  element.dispatchEvent(new MouseEvent('click', details))
}

/** @param {any} page From now on no control can reload it or leave it, which would lose all that was seen. */
export function pinPage(page) {
  page.navigation?.addEventListener('navigate', (/** @type {any} */ event) => event.destination.sameDocument || event.preventDefault())
  for (const method of ['back', 'forward', 'go']) page.history[method] = () => {}
  for (const method of ['close', 'print']) page[method] = () => {}
}
