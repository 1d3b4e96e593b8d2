// What the host does not hand on: the error that plugin code threw, and an answer of a size fit to keep.
import { createHash } from 'node:crypto'
import { faultOf } from '../../trial/probe/origins.mjs'

export const MAX_BYTES = 2 ** 20

/**
 * Runs `action` while watching one method.
 * @template T
 * @param {any} owner
 * @param {string} method
 * @param {() => Promise<T>} action
 */
export async function catchingThrown(owner, method, action) {
  const original = owner?.[method]
  /** @type {import('../../trial/probe/origins.mjs').Fault | undefined} */
  let thrown
  /**
   * @this {unknown}
   * @param {unknown[]} args
   */
  async function watched(...args) {
    try {
      return await original.apply(this, args)
    } catch (error) {
      thrown ??= faultOf(error)
      throw error
    }
  }
  // Reflect leaves a frozen definition as it is, where an assignment would throw.
  if (original) Reflect.set(owner, method, watched)
  const [outcome] = await Promise.allSettled([action()])
  if (original) Reflect.set(owner, method, original)
  if (outcome.status === 'fulfilled') return { result: outcome.value, thrown }
  return { thrown: thrown ?? faultOf(outcome.reason) }
}

/** @param {string | Buffer} content */
export const digest = (content) => `sha256:${createHash('sha256').update(content).digest('hex')}`

/**
 * @param {unknown} value
 * @param {string} text
 */
export function bounded(value, text) {
  const json = JSON.stringify(value ?? null)
  return { value: json.length > MAX_BYTES ? digest(json) : value, text: text.slice(0, MAX_BYTES) }
}
