// The host's tool registry, as MCP tools.
import { isDeepStrictEqual } from 'node:util'
import { executeTool, onListen, toolSchemas } from '../../../internals.mjs'
import { failure, note } from './failures.mjs'

// The SDK cannot carry a message that is nested twice as deep.
const MAX_DEPTH = 100
/** @type {Record<string, object>} */
const ANNOTATIONS = {
  'read-only': { readOnlyHint: true, openWorldHint: false },
  network: { readOnlyHint: true, openWorldHint: true },
  write: { readOnlyHint: false, destructiveHint: false, openWorldHint: false },
  destructive: { readOnlyHint: false, destructiveHint: true },
}

/** @param {any} value */
const isObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value)

/**
 * @param {any} value
 * @param {number} levels
 * @returns {boolean}
 */
const isDeeperThan = (value, levels) =>
  typeof value === 'object' && value !== null && (levels === 0 || Object.values(value).some((item) => isDeeperThan(item, levels - 1)))

/** @param {any} block */
function toMcp(block) {
  if (block?.type === 'text') return { type: 'text', text: String(block.text) }
  const { type, data, mimeType } = block ?? {}
  if (['image', 'audio'].includes(type) && typeof data === 'string' && typeof mimeType === 'string') return { type, data, mimeType }
  return { type: 'text', text: JSON.stringify(block) }
}

/**
 * Call before the plugin loads.
 * @param {any} root
 * @param {Record<string, string>} hints
 * @param {(name: string) => boolean} isWebTool
 */
export function serveTools(root, hints, isWebTool) {
  const tools = root.get('tools')
  const hintByName = new Map(Object.entries(hints))
  let hasResultListener = false
  onListen(root, (name) => {
    hasResultListener ||= name === 'tools/post-execute'
  })
  // In DSH a model sees only the content. Where a plugin rewrites that, the value must not go round it.
  const mayRewrite = (/** @type {any} */ tool) => hasResultListener || tool.finalizeContent !== undefined

  /** @param {any} schema */
  function describe({ name, description, parameters }) {
    if (parameters?.type !== 'object') {
      throw failure('UNCOMPILED_PARAMETERS', `the parameters of the tool ${name} are no JSON Schema of an object; build it with defineTool()`)
    }
    const tool = tools.get(name)
    return {
      name,
      description,
      inputSchema: parameters,
      outputSchema: tool.output.schema.type === 'object' && !mayRewrite(tool) ? tool.output.schema : undefined,
      annotations: ANNOTATIONS[hintByName.get(name) ?? (isWebTool(name) ? 'network' : 'destructive')],
    }
  }

  return {
    list: () => ({ tools: toolSchemas(tools).map(describe) }),

    noteIdleHints() {
      for (const name of hintByName.keys()) if (!tools.get(name)) note(`There is a hint for ${name}, but no such tool.`)
    },

    /** @type {import('./link.mjs').Handler} */
    async call({ name, arguments: args }, signal, id) {
      const tool = tools.get(name)
      const result = await executeTool(tools, { callId: `mcp-${id}`, name, arguments: args, signal })
      if (result.additionalContexts?.length) note(`${name} called exec.deferContext(), which does nothing without an agent loop.`)
      if (result.concludesTurn) note(`${name} called exec.concludeTurn(), which does nothing without an agent loop.`)
      const content = result.content.map(toMcp)
      if (result.isError) {
        const code = result.error?.info?.code
        if (code && content.at(-1)?.type === 'text') content.at(-1).text += ` [${code}]`
        return { content, isError: true }
      }
      if (isDeeperThan(result.value, MAX_DEPTH)) {
        throw failure('RESULT_NOT_SERIALIZABLE', `the result of ${name} is nested deeper than the limit of ${MAX_DEPTH}`)
      }
      if (mayRewrite(tool) && !isDeepStrictEqual(result.content, tool.output.render(args, result.value))) return { content }
      return { content, structuredContent: isObject(result.value) ? result.value : { result: result.value } }
    },
  }
}
