const META = {
  name: 'weekly-report',
  description: 'Write a status report for a period from commits, pull requests and trackers, with each delivery checked against its record.',
  tags: ['weekly report', 'status', 'progress', 'summary', 'team', '周报', '进展', '汇报', '总结'],
  args: {
    period: { type: 'string', required: true, description: 'The period, such as "last week" or "2026-03-02 to 2026-03-08"' },
    sources: { type: 'string', default: 'The current repository with its pull requests and issues', description: 'Repositories, trackers and notes to draw on' },
    audience: { type: 'string', default: 'The team and its manager', description: 'Who reads the report' },
    maxItems: { type: 'integer', default: 8, description: 'Most work streams to cover' },
    maxChecks: { type: 'integer', default: 30, description: 'Most deliveries to verify' },
    language: { type: 'string', default: 'English', description: 'Language of the findings and reports' },
  },
  phases: [
    { title: 'Scope', detail: 'Fix the dates and find the work streams' },
    { title: 'Gather', detail: 'Collect outcomes, open work and blockers' },
    { title: 'Verify', detail: 'Check that each delivery landed within the period' },
    { title: 'Write', detail: 'Write the report from what stands' },
  ],
}
const REQUIRED_REASON = 'Work streams are researched side by side, and claims of delivery are checked before they are reported.'
'use helpers'

phase('Scope')
const scope = await ask('scope',
  'Turn the period into first and last dates, using the system clock. Skim the activity of those dates in the sources and ' +
  'group it into work streams by goal, not by person, most important first. Say of each source whether you could read it.',
  { period: args.period, sources: args.sources },
  { from: text, to: text, sources: listOf({ name: text, access: choice('read', 'unreachable') }), streams: listOf({ name: text, references: texts }) })
if (!scope) return { status: 'failed', failures }
const unopened = scope.sources.filter(source => source.access !== 'read').map(source => source.name)
if (unopened.length) failures.push({ step: 'scope', reason: `Could not read ${unopened.join(', ')}` })
if (!scope.streams.length) return { status: unopened.length ? 'failed' : 'empty', failures, scope }

phase('Gather')
const period = { from: scope.from, to: scope.to }
const leftOut = scope.streams.slice(limit).map(stream => stream.name)
const entries = listOf({ what: text, owner: text, reference: text })
const streams = await withAnswers(scope.streams.slice(0, limit), stream => ask(`gather: ${stream.name}`,
  'Read the records of this work stream. Describe outcomes for users rather than activity, merging the commits of one ' +
  'change. Delivered means merged or released within the period. Take owners, blockers and next steps only from the ' +
  'records, each with its commit, ticket or URL; leave an unknown owner empty.',
  { period, sources: args.sources, stream }, { delivered: entries, underWay: entries, blockers: entries, next: entries }))
const collect = field => streams.flatMap(stream => stream[field].map(entry => ({ ...entry, stream: stream.name })))

phase('Verify')
const { findings, refuted, unchecked } = await verify(collect('delivered'),
  'Open the reference. Did it land within the period, does it do what is claimed, and has it not been reverted?',
  { period, sources: args.sources })
const facts = { delivered: findings, underWay: collect('underWay'), blockers: collect('blockers'), next: collect('next') }
const counts = Object.fromEntries(Object.entries(facts).map(([kind, list]) => [kind, list.length]))
const notCovered = [...leftOut, ...unopened]

phase('Write')
const report = streams.length ? await ask('write',
  'Write a one-page Markdown report for the audience from these facts alone: the main outcome, blockers and the decisions ' +
  'they need, deliveries, work under way, next steps. Keep the references, mark unverified deliveries, and say what is ' +
  'not covered or failed. Send it to nobody.',
  { audience: args.audience, period, facts, counts, notCovered, failures }, { markdown: text }) : null
return {
  status: statusOf(streams.length, notCovered.length + unchecked), failures, period, leftOut,
  unchecked, counts, report: report ? report.markdown : null, ...facts, refuted,
}
