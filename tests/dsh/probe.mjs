// Another plugin of the host: it has a policy, tools that misbehave, a CDP registry, and it uses a service.
import { setTimeout } from 'node:timers/promises'

export const name = 'probe'
export const inject = ['tools']

export function apply(ctx, { capabilities }) {
  const tool = (name, execute, more) => ctx.tools.register({
    name, description: name, parameters: { type: 'object' }, execute, ...more,
    output: { schema: {}, render: (_, value) => [{ type: 'text', text: JSON.stringify(value) }] },
  })
  const aborted = signal => new Promise(resolve => signal.addEventListener('abort', () => resolve(null)))

  ctx.on('tools/pre-execute', (exec, next) => {
    if (exec.name === 'forbidden' || exec.arguments?.file_path === 'secret.txt') return { kind: 'deny', reason: 'the policy says no' }
    return exec.name === 'delicate' ? { kind: 'ask' } : next()
  })
  for (const name of ['forbidden', 'delicate', 'mirror', 'analyse', 'banned']) tool(name, async args => args)
  tool('half_pair', async () => 'a\ud83d\u2028b')
  tool('overdue', (_, { signal }) => aborted(signal), { timeoutMs: 20 })
  tool('fetch_overdue', async () => null)
  ctx.on('tools/execute', (exec, next) => exec.name !== 'fetch_overdue' ? next()
    : { isError: true, content: [], error: { message: 'web fetch timed out', info: { name: 'WebError', code: 'WEB_FETCH_TIMEOUT' } } })
  tool('get_stopped', async (_, { agent }) => (agent.cancel({ kind: 'user' }), null))
  tool('kill_job', async ({ session }) => {
    const jobs = ctx.get('jobs')
    jobs.kill(jobs.list(session)[0].id, session, 'by the user')
    return null
  })
  tool('hide', async ({ names }, { agent }) => (agent.ctx.get('tools').restrict({ deny: names }), null))
  tool('add_tool', async ({ name }) => (tool(name, async () => "the host's"), null))
  tool('use_store', ({ method, args }) => ctx.get('cspStore')[method](...args))

  let running = 0
  const company = async () => { running++; await setTimeout(10); return running-- }
  tool('alone', company)
  tool('sociable', company, { isConcurrencySafe: () => true })
  const meeting = Promise.withResolvers()
  let arrivals = 0
  tool('meet', async () => { if (++arrivals === 2) meeting.resolve('met'); return meeting.promise }, { isConcurrencySafe: () => true })

  ctx.provide('cdpRegistry', { list: () => capabilities })
}
