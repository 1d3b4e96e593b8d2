// The row that `dshrig wolfram patch` prints. It enforces a table from policy.py, and it is what mounts
// the MCP client, so the kernel's tools do not exist without it.
import { execFile } from 'node:child_process'
import { promisify } from 'node:util'

/**
 * @typedef {{kind: string, reason: string}} Rule
 * @typedef {{prefix: string, tools: Record<string, Rule>, unlisted: Rule}} Table
 * @typedef {{format: number, client: {serverName: string}, policy: Table, reclaim: string[]}} Config
 * @typedef {{name: string}} Call
 */

const FORMAT = 1
const MCP_CLIENT = '@deepseek-ai/dsh-mcp-client'
const RECLAIM_MS = 30_000
const STOPPED = 'another permission plugin stopped this call and gave no reason'
const SKIPPED = 'this Wolfram tool needs approval, but another plugin allowed it before anyone could be asked'

export const name = 'wolfram'
export const inject = ['tools', 'loader']

/**
 * @param {any} ctx
 * @param {Config} config
 */
export async function apply(ctx, config) {
  checkConfig(config)
  const client = await ctx.loader.import(MCP_CLIENT)
  if (typeof client.apply !== 'function' || !Array.isArray(client.inject) || !client.inject.includes('tools')) {
    throw new Error(
      `${MCP_CLIENT} no longer exports \`apply\` and injects \`tools\`. Use a DSH release on which \`dshrig replay\` passes.`,
    )
  }
  const [command, ...args] = config.reclaim
  const sweep = () =>
    promisify(execFile)(command, args, { timeout: RECLAIM_MS, windowsHide: true }).catch((error) =>
      ctx.logger.warn('Could not reclaim orphaned Wolfram kernels: %s', error.message),
    )
  await sweep()
  /** @type {any} */
  let mounted
  // One effect, undone in reverse, so that the policy outlasts the tools.
  ctx.effect(function* () {
    yield* enforce(ctx, config.policy)
    yield sweep
    mounted = ctx.plugin(client, config.client)
    yield mounted.dispose
  })
  await mounted
}

/**
 * People edit rows, and no edit may leave the tools without a policy by accident.
 * @param {Config} config
 */
function checkConfig(config) {
  if (config?.format !== FORMAT || !Array.isArray(config.reclaim)) {
    throw refusal('is incomplete, or comes from another version of dshrig')
  }
  const { client, policy } = config
  if (!policy?.tools) throw refusal('has no policy')
  const prefix = `mcp__${client?.serverName}__`
  if (policy.prefix !== prefix || Object.keys(policy.tools).some((tool) => !tool.startsWith(prefix))) {
    throw refusal('has a policy for another serverName')
  }
  if (![policy.unlisted, ...Object.values(policy.tools)].every(isRule)) {
    throw refusal('has a rule that is not allow, ask or deny with a reason')
  }
}

/** @param {string} fault */
function refusal(fault) {
  return new Error(`The Wolfram row ${fault}. Print it again with \`dshrig wolfram patch\`.`)
}

/** @param {Rule} rule */
function isRule(rule) {
  return ['allow', 'ask', 'deny'].includes(rule?.kind) && typeof rule.reason === 'string'
}

/**
 * The guard refuses what an outer listener lets past ours.
 * @param {any} ctx
 * @param {Table} table
 */
function* enforce(ctx, table) {
  /** @type {WeakSet<Call>} */
  const asked = new WeakSet()
  const ruleFor = (/** @type {Call} */ call) => {
    if (!call.name.startsWith(table.prefix)) return undefined
    const rule = table.tools[call.name] ?? table.unlisted
    return rule.kind === 'allow' ? undefined : rule
  }
  const listen = async (/** @type {Call} */ call, /** @type {() => Promise<unknown>} */ rest) => {
    const rule = ruleFor(call)
    if (!rule) return rest()
    if (rule.kind === 'deny') return { ...rule }
    const decision = escalated(await rest(), rule)
    if (decision.kind === 'ask') asked.add(call)
    return decision
  }
  yield ctx.tools.guard((/** @type {Call} */ call) => {
    const rule = ruleFor(call)
    if (rule?.kind === 'deny') return rule.reason
    return rule && !asked.delete(call) ? SKIPPED : undefined
  })
  yield ctx.on('tools/pre-execute', listen, { prepend: true })
}

/**
 * @param {unknown} downstream
 * @param {Rule} rule
 */
function escalated(downstream, rule) {
  /** @type {{kind: string, reason?: unknown}} */
  const decision = { kind: 'deny', ...(typeof downstream === 'object' ? downstream : {}) }
  if (decision.kind === 'allow') return { ...rule }
  if (decision.kind === 'ask' || typeof decision.reason === 'string') return decision
  // The host runs a tool whose denial has no reason, and asks no guard.
  return { ...decision, reason: STOPPED }
}
