// The way to the project: through a client that offers CLAT's host services, or else straight to --project.
import { codeOf, failure, messageOf } from './failures.mjs'
import { fenced } from './fence.mjs'
import { abortSignal, askClient, client } from './link.mjs'
import { projectTools, readWhole } from './project-files.mjs'
import { runCommand } from './project-shell.mjs'

const MAX_READ_BYTES = 64 * 1024
/** @type {Record<string, (root: string, args: any, signal: AbortSignal) => Promise<object>>} */
const HOST_TOOLS = { ...projectTools, run_command: runCommand }
/** @type {Record<string, string>} */
const FS_CODES = { ENOENT: 'FS_NOT_FOUND', ENOTDIR: 'FS_NOT_DIRECTORY', EACCES: 'FS_PERMISSION_DENIED', EPERM: 'FS_PERMISSION_DENIED' }

/** @param {string} reason */
export const unavailable = (reason) => failure('CLAT_HOST_UNAVAILABLE', reason)

/** @param {any} error */
function fromSystem(error) {
  throw error.syscall ? failure(FS_CODES[error.code] ?? 'FS_IO_ERROR', error.message) : error
}

export class Bridge {
  /** @type {any} Undefined until the client has said, and null between its runs. */
  #run
  #own

  /** @param {string | null} project */
  constructor(project) {
    const run = { sessionId: crypto.randomUUID(), messages: [] }
    this.#own = project ? { protocolVersion: '0.1.0', project: { root: project }, run, hostTools: Object.keys(HOST_TOOLS) } : null
  }

  get known() {
    return client.hostServices ? this.#run : this.#own
  }

  /** @param {any} context */
  runChanged(context) {
    this.#run = typeof context?.project?.root === 'string' ? context : null
  }

  /** @returns {string} */
  get root() {
    if (this.known) return this.known.project.root
    throw unavailable(client.hostServices ? 'the client has no active run' : 'there is no project: start the server with --project DIR')
  }

  async context() {
    if (client.hostServices) {
      try {
        this.runChanged(await askClient('io.artec.clat/context/get', {}, undefined, 'HOST_CALL_ABORTED'))
      } catch (error) {
        if (codeOf(error) !== 'CLIENT_ERROR') throw error
        this.runChanged(null)
        throw unavailable(messageOf(error))
      }
    }
    return this.root && structuredClone(this.known)
  }

  async awaitRoot() {
    if (this.known === undefined) await this.context()
    return this.root
  }

  /**
   * @param {string} name
   * @param {any} args
   * @param {AbortSignal} [signal]
   * @returns {Promise<any>}
   */
  async callTool(name, args = {}, signal = undefined) {
    const root = await this.awaitRoot()
    if (!Object.hasOwn(HOST_TOOLS, name)) {
      throw failure('HOST_TOOL_NOT_ALLOWED', `${name} is not one of the tools that the adapter passes on: ${Object.keys(HOST_TOOLS).join(', ')}`)
    }
    const path = fenced(root, args.path ?? '.')
    if (client.hostServices) {
      // After a link, the client's `..` would lead elsewhere than the one that was checked.
      const checked = args.path?.split(/[\\/]/).includes('..') ? { ...args, path } : args
      const answer = await askClient('io.artec.clat/tools/call', { name, arguments: checked }, signal, 'HOST_CALL_ABORTED')
      if (answer?.output === undefined) throw failure('BAD_HOST_RESPONSE', `the client's answer to ${name} has no output`)
      return answer.output
    }
    const stop = abortSignal(signal)
    if (stop.aborted) throw failure('HOST_CALL_ABORTED', `${name} was cancelled`)
    const output = await HOST_TOOLS[name](root, { ...args, path }, stop).catch(fromSystem)
    return name === 'run_command' ? output : { path: args.path ?? '.', ...output }
  }

  /**
   * @param {string} path
   * @param {AbortSignal} [signal]
   * @returns {Promise<Buffer>}
   */
  async read(path, signal) {
    if (signal?.aborted) throw failure('HOST_CALL_ABORTED', 'the read was cancelled')
    // Numbered lines lose the line endings, so they are used only where there is no other way.
    if (!client.hostServices) return /** @type {Promise<Buffer>} */ (readWhole(fenced(this.root, path), MAX_READ_BYTES).catch(fromSystem))
    const { content, truncated } = await this.callTool('read_file', { path, max_bytes: MAX_READ_BYTES }, signal)
    if (truncated) throw failure('FS_TOO_LARGE', `${path} is larger than the limit of ${MAX_READ_BYTES} bytes`)
    if (typeof content !== 'string') throw failure('BAD_HOST_RESPONSE', "the client's answer to read_file has no content")
    return Buffer.from(content.replace(/(?<=^|\n)\d+ \| ?/g, ''))
  }
}
