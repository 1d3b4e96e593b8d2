// Each case gets a plugin's context and returns plain data.
import { get } from 'node:http'
import { text } from 'node:stream/consumers'

/**
 * @param {any} ctx
 * @param {'exact' | 'prefix'} kind
 * @param {string} path
 * @param {string} answer
 * @returns {() => unknown} Removes the route.
 */
function serve(ctx, kind, path, answer) {
  /** @type {import('node:http').RequestListener} */
  const handler = (_, response) => response.end(answer)
  return ctx.effect(() => ctx.webServer.register({ kind, path, handler }))
}

/**
 * Asks from inside, because the host may have a network of its own.
 * @param {any} ctx
 * @param {string} path
 * @returns {Promise<string>}
 */
function body(ctx, path) {
  const request = { host: '127.0.0.1', port: ctx.webServer.port, path, agent: false }
  return new Promise((resolve, reject) => {
    get(request, (response) => resolve(text(response))).on('error', reject)
  })
}

/** @param {() => unknown} action */
function refusal(action) {
  try {
    action()
    return null
  } catch (error) {
    return error instanceof Error ? error.message : String(error)
  }
}

async function greetingSchema() {
  // @ts-expect-error Only the host has this package.
  const { default: z } = await import('@deepseek-ai/schemastery')
  return z.object({ greeting: z.string().default('hello'), times: z.number().default(1) })
}

/** @type {Record<string, (ctx: any) => unknown>} */
export const cases = {
  route(ctx) {
    serve(ctx, 'exact', '/dshrig-route', 'served')
    return body(ctx, '/dshrig-route?query=1')
  },

  async precedence(ctx) {
    serve(ctx, 'prefix', '/dshrig-tree', 'short')
    serve(ctx, 'prefix', '/dshrig-tree/deep', 'long')
    serve(ctx, 'exact', '/dshrig-tree/deep/leaf', 'exact')
    return Promise.all(['other', 'deep/other', 'deep/leaf'].map((path) => body(ctx, `/dshrig-tree/${path}`)))
  },

  async duplicateRoute(ctx) {
    serve(ctx, 'exact', '/dshrig-twice', 'first')
    const refused = refusal(() => serve(ctx, 'exact', '/dshrig-twice', 'second'))
    return { refused, body: await body(ctx, '/dshrig-twice') }
  },

  async removedRoute(ctx) {
    await serve(ctx, 'exact', '/dshrig-again', 'first')()
    serve(ctx, 'exact', '/dshrig-again', 'second')
    return body(ctx, '/dshrig-again')
  },

  indexTap(ctx) {
    ctx.effect(() => ctx.webServer.tapIndex((/** @type {string} */ html) => `${html}<!-- tapped -->`))
    return ctx.webServer.applyIndexTaps('<html><head></head><body></body></html>').includes('<!-- tapped -->')
  },

  rpcHandle(ctx) {
    return typeof ctx.connection.rpc.handle('/dshrig-rpc', async () => ({ ok: true }), { authority: 'loopback' })
  },

  async settings(ctx) {
    const schema = await greetingSchema()
    const scope = ctx.settings.register('dshrig-contracts', schema, { base: { times: 2 } })
    return { value: scope.get(), refused: refusal(() => ctx.settings.register('dshrig-contracts', schema)) }
  },
}
