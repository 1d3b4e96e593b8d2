// A slash command, run in the same way as one that dshrig makes up, so that a scenario can repeat that.
import { faultOf } from '../../trial/probe/origins.mjs'
import { attemptCommand } from '../calls/conversations.mjs'
import { bounded } from './capture.mjs'

/**
 * @param {any} root
 * @param {import('./scenarios.mjs').Call} call
 */
export async function callCommand(root, call) {
  const { outcome, error, text = error?.message ?? '' } = await attemptCommand(root, call.target)
  if (outcome === 'worked') return bounded(text, text)
  return { ...bounded(undefined, text), error: error ?? faultOf(text || 'it turns the input down') }
}
