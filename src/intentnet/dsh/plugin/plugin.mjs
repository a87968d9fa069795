// Relays between DSH and one long-lived Python child, which makes the decisions.
// ../channel.py describes the messages, and ../child.py and ../host.py what each side asks.
import { spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'

export const name = 'intentnet'
export const inject = ['tools', 'llm', 'systemPrompt']

const SECRET = /KEY|PASSWORD|SECRET|TOKEN|CREDENTIAL|^DSH_/i
const RESTARTS_PER_CALL = 3
const MS_TO_LIST_GRAPHS = 5000
const MS_TO_EXIT = 5000
const ignore = () => {}

class ChildStopped extends Error {}

class Child {
  stopped
  #awaited = new Map()
  #serving = new Map()
  #lastId = 0

  constructor(ctx, { interpreter, env, ...row }, serve) {
    const [command, ...args] = interpreter ? [interpreter, '-P', '-m', 'intentnet'] : ['intentnet']
    // DSH adds the workspace's .env file to its own environment.
    const isFromWorkspace = key => ctx.get('launchEnvironment')?.get(key)?.source === 'project-env'
    const inherited = Object.entries(process.env).filter(([key]) => !SECRET.test(key) && !isFromWorkspace(key))
    this.serve = serve
    // Detached, so that Ctrl-C in DSH's terminal does not reach it. It ends when its stdin closes.
    // On Windows a hidden console does that. Detached, it would have none, and each of its children a window.
    this.process = spawn(command, [...args, 'dsh', 'child'], {
      cwd: new URL('.', ctx.baseUrl), // the profile's folder, so that no relative path leads into a workspace
      env: { ...Object.fromEntries(inherited), ...env }, detached: process.platform !== 'win32', windowsHide: true,
    })
    let partial = '', lastWords = ''
    // Not readline, which also ends a line at U+2028.
    this.process.stdout.setEncoding('utf8').on('data', chunk => {
      const lines = chunk.split('\n')
      lines[0] = partial + lines[0]
      partial = lines.pop()
      for (const line of lines) if (line.startsWith('{"intentnet"')) this.#receive(JSON.parse(line))
    })
    this.process.stderr.setEncoding('utf8').on('data', text => { lastWords = (lastWords + text).slice(-1000) })
    this.process.stdin.on('error', ignore)
    this.process.on('error', error => this.#stop(`${error.message}. Run \`intentnet dsh install\`.`))
    this.process.on('exit', (code, signal) => this.#stop(`${signal ?? `exit code ${code}`} ${lastWords}`))
    this.ready = this.request('start', { row })
  }

  // After `signal` aborts, the answer still comes: once the child has wound the work up.
  request(method, params, signal) {
    if (this.stopped) return Promise.reject(this.stopped)
    const id = ++this.#lastId
    const cancel = () => this.#send({ id, cancel: true, reason: String(signal.reason?.kind) })
    return new Promise((resolve, reject) => {
      this.#send({ id, method, params })
      this.#awaited.set(id, { resolve, reject })
      signal?.addEventListener('abort', cancel)
    }).finally(() => signal?.removeEventListener('abort', cancel))
  }

  async close() {
    if (this.stopped) return
    const timer = setTimeout(() => this.process.kill('SIGKILL'), MS_TO_EXIT)
    await new Promise(resolve => this.process.once('exit', resolve).stdin.end())
    clearTimeout(timer)
  }

  #send(message) {
    this.process.stdin.write(JSON.stringify(message) + '\n')
  }

  async #receive({ id, method, params, result, error, cancel }) {
    if (cancel) return this.#serving.get(id)?.abort()
    if (!method) {
      const awaited = this.#awaited.get(id)
      this.#awaited.delete(id)
      return error ? awaited?.reject(new Error(error)) : awaited?.resolve(result)
    }
    const controller = new AbortController()
    this.#serving.set(id, controller)
    try {
      this.#send({ id, result: await this.serve(method, params, controller.signal) })
    } catch (error) {
      this.#send({ id, error: String(error?.message || error) })
    }
    this.#serving.delete(id)
  }

  #stop(cause) {
    this.stopped ??= new ChildStopped(`intentnet's Python process stopped: ${cause.trim()}`)
    for (const controller of this.#serving.values()) controller.abort()
    for (const { reject } of this.#awaited.values()) reject(this.stopped)
  }
}

// What the child may ask within a live tool call.
const withinCall = ctx => ({
  afterRestart(call, { name, args }) {
    call.afterRestart = { name, args }
  },

  async execute(call, { name, args }, signal) {
    const { agent, callId, rootCallId, token } = call.exec
    const nested = { callId: `${callId}:${++call.count}`, rootCallId, parent: token, agent, signal, name, arguments: args }
    const alone = ctx.tools.executionMode(nested).kind !== 'parallel'
    const done = (alone ? call.allDone : call.aloneDone).then(() => ctx.tools.execute(nested))
    call.allDone = Promise.allSettled([call.allDone, done]).then(ignore)
    if (alone) call.aloneDone = call.allDone
    const { isError, value, error, additionalContexts } = await done
    for (const context of additionalContexts ?? []) call.exec.deferContext(context)
    return isError ? { error: { message: error.message, code: error.info?.code } } : { value }
  },

  async complete({ exec }, { system, messages }, signal) {
    const { provider, model } = exec.agent.session.requestHeader().config
    const source = role => role === 'user' ? { kind: 'plugin', plugin: name } : { kind: 'model', provider, model }
    messages = messages.map(({ role, text }) => ({ id: randomUUID(), role, content: [{ type: 'text', text }], source: source(role) }))
    const answer = { text: '' }
    for await (const chunk of ctx.llm.stream({ provider, model, system, messages, signal })) {
      if (chunk.type === 'text-delta') answer.text += chunk.text
      if (chunk.type === 'finish') answer.finish = chunk.reason
    }
    return answer
  },

  async subagent({ exec }, { label, request }, signal) {
    const subagents = ctx.get('subagents')
    request = { ...request, parent: exec.agent, maxDepth: subagents.resolveMaxDepth() }
    const run = await subagents.startActivation({ provider: 'spawn', delivery: 'caller', label, signal, request })
    const aborted = new Promise(resolve => signal.aborted ? resolve() : signal.addEventListener('abort', resolve))
    try {
      return await Promise.race([run.result, aborted.then(() => ({ stopReason: 'aborted' }))])
    } finally {
      await run.dispose()
    }
  },

  ask: ({ exec }, { questions }, signal) => ctx.get('userQuestions').ask({ agent: exec.agent, signal, questions }),
})

export async function apply(ctx, row) {
  const methods = withinCall(ctx)
  const calls = new Map()
  const ours = new WeakSet()
  const replyTexts = new WeakMap()
  let child, disposed

  // DSH copies and replays a whole log to read it, so a session that was read once is followed from there.
  const unread = new WeakMap()
  ctx.on('session/event', (session, event) => { unread.get(session)?.push(event) })
  async function readSession({ session: id, after = -1 }) {
    const live = [...calls.values()].map(call => call.exec.agent.session).find(each => each.id === id)
    if (live) {
      const events = (unread.get(live) ?? []).filter(event => event.seq > after)
      unread.set(live, events)
      if (events[0]?.seq === after + 1) return { session: live.header, events: [...events] }
    }
    const { session, events } = await ctx.get('sessionQuery').readSession(id)
    return { session, events: events.filter(event => event.seq > after) }
  }

  async function serve(method, params, signal) {
    if (method === 'readSession') return readSession(params)
    const call = calls.get(params.call)
    if (!call) throw new Error('the tool call that this belongs to is over')
    const work = (async () => methods[method](call, params, AbortSignal.any([signal, call.exec.signal])))()
    call.work.add(work)
    await work.catch(ignore)
    call.work.delete(work)
    // The child is cancelling the run, which must not take the abort for a failure of this step.
    if (call.exec.signal.aborted) await call.over.promise
    return work
  }

  async function request(method, params, signal) {
    if (disposed) throw new Error('the intentnet plugin was unloaded')
    if (!child || child.stopped) child = new Child(ctx, row ?? {}, serve)
    const current = child
    const offer = await current.ready
    signal?.throwIfAborted()
    return method ? current.request(method, params, signal) : offer
  }

  const about = session => ({ id: session.id, cwd: session.header.cwd ?? process.cwd() })

  async function relay(name, args, exec) {
    if (!exec.agent) throw new Error(`${name} needs a session`)
    const id = randomUUID(), idle = Promise.resolve()
    const call = { exec, count: 0, allDone: idle, aloneDone: idle, work: new Set(), over: Promise.withResolvers() }
    const tools = ctx.tools.schemas(exec.agent).flatMap(schema => {
      const definition = ctx.tools.get(schema.name, exec.agent)
      return ours.has(definition) ? [] : [{ ...schema, output: definition.output.schema }]
    })
    const host = { call: id, session: about(exec.agent.session), tools, capabilities: ctx.get('cdpRegistry')?.list() }
    calls.set(id, call)
    try {
      for (let restarts = 0; ; restarts++) {
        try {
          const { text, json, isError } = await request('call', { ...host, name, args, ...call.afterRestart }, exec.signal)
          if (isError) throw new Error(text)
          // The model reads Python's text, in which a large integer is exact. DSH refuses -0.
          replyTexts.set(args, text)
          return JSON.parse(json, (_, value) => value === 0 ? 0 : value)
        } catch (error) {
          if (!(error instanceof ChildStopped && call.afterRestart) || exec.signal.aborted) throw error
          if (restarts === RESTARTS_PER_CALL) throw new Error(`${error.message}\nTo go on: ${JSON.stringify(call.afterRestart)}`)
        }
      }
    } finally {
      calls.delete(id)
      call.over.resolve()
      await Promise.allSettled(call.work)
    }
  }

  function register(tools, { name, description, parameters }) {
    const render = (args, value) => [{ type: 'text', text: replyTexts.get(args) ?? JSON.stringify(value) }]
    const definition = { name, description, parameters, output: { schema: {}, render }, execute: (args, exec) => relay(name, args, exec) }
    ours.add(definition)
    return tools.register(definition)
  }

  // Graphs differ by workspace, so their tools are registered with each agent, before each step.
  const shelves = new Map()
  let toolChanges = 0
  async function shelve(agent) {
    const late = new Promise((_, reject) => setTimeout(reject, MS_TO_LIST_GRAPHS, new Error('no list of graphs came')).unref())
    const listing = ctx.tools.get('intent_run', agent) ? request('graphTools', { session: about(agent.session) }) : []
    const graphs = await Promise.race([listing, late]).catch(error => (ctx.logger.warn(error.message), []))
    const shelf = shelves.get(agent) ?? { listed: '[]', removers: [] }, listed = JSON.stringify(graphs)
    if (disposed || (shelf.listed === listed && (!graphs.length || shelf.toolChanges === toolChanges))) return false
    const before = toolChanges
    for (const remove of shelf.removers) remove()
    const free = graphs.filter(({ name }) => !ctx.tools.get(name, agent) && !ctx.tools.get(name))
    const removers = free.map(graph => register(agent.ctx.get('tools'), graph))
    shelves.set(agent, { listed, removers, toolChanges: toolChanges = before })
    return true
  }
  ctx.on('tools/change', () => { toolChanges++ })
  ctx.on('agent/disposed', ({ agent }) => { shelves.delete(agent) })
  // The tools were collected before this hook, so a change needs a new assembly.
  ctx.on('system-prompt/assemble', async (_, context, next) =>
    context.agent && await shelve(context.agent) ? ctx.systemPrompt.assemble(context) : next(), { prepend: true })
  ctx.effect(() => () => {
    disposed = true
    for (const { removers } of shelves.values()) for (const remove of removers) remove()
    return child?.close()
  })

  const offer = await request()
  for (const tool of offer.tools) register(ctx.tools, tool)
  for (const [service, names] of Object.entries(offer.services)) {
    const relayed = method => [method, (...args) => request('service', { service, method, args })]
    ctx.provide(service, Object.fromEntries(names.map(relayed)))
  }
  const unsent = new WeakMap()
  if (offer.wantsTurns) ctx.on('session/event', (session, event) => {
    const events = unsent.get(session) ?? []
    events.push(event)
    unsent.set(session, event.type === 'turn/end' ? [] : events)
    if (event.type !== 'turn/end') return
    request('turnEnded', { session: about(session), header: session.header, events }).catch(error => ctx.logger.warn(error.message))
  })
}
