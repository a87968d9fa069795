const META = {
  name: 'incident-analysis',
  description: 'Rebuild an incident timeline from its evidence, test rival causes and draft a blameless postmortem.',
  tags: ['incident', 'postmortem', 'outage', 'root cause', 'sre', '故障', '事故', '复盘', '根因分析'],
  args: {
    incident: { type: 'string', required: true, description: 'What happened and when, and where the evidence is' },
    maxItems: { type: 'integer', default: 6, description: 'Most evidence sources to read, and most causes to test' },
    language: { type: 'string', default: 'English', description: 'Language of the findings and reports' },
  },
  phases: [
    { title: 'Sources', detail: 'Find the logs, metrics, changes and notes' },
    { title: 'Timeline', detail: 'Read each source and merge the events' },
    { title: 'Causes', detail: 'Propose rival causes and try to disprove each' },
    { title: 'Postmortem', detail: 'Draft the summary and the actions' },
  ],
}
const REQUIRED_REASON = 'Sources are read apart, and each cause is tested by an agent that did not propose it.'

const RULES = 'Change nothing, above all in production. Quote the log line, query or commit. Blame no person.'
'use helpers'

const { incident } = args

phase('Sources')
const found = await ask('find sources', `List the evidence that you can open for this incident, most telling first:
logs, metrics, alerts, deploys, configuration changes and responders' notes.`,
  { incident }, { sources: listOf({ name: text, location: text }) })
if (!found?.sources.length) return { status: found ? 'empty' : 'failed', failures, ...found }
const leftOut = found.sources.slice(limit)

phase('Timeline')
const kind = choice('impact-start', 'detected', 'mitigated', 'resolved', 'change', 'observation')
const read = await each(found.sources.slice(0, limit), async source => {
  const answer = await ask(`read ${source.name}`, `Extract this source's events, from the last change before the
incident to recovery. Give times in UTC as YYYY-MM-DDTHH:MM:SSZ. Record what it shows, not what you infer, and
list gaps such as missing periods or an unknown time zone.`, { incident, source },
    { events: listOf({ time: text, kind, event: text, evidence: text }), gaps: texts })
  return answer && { source: source.name, ...answer }
})
const events = read.flatMap(({ source, events }) => events.map(event => ({ ...event, source })))
const gaps = read.flatMap(({ source, gaps }) => gaps.map(gap => ({ source, gap })))
if (!events.length) {
  return { status: !read.length ? 'failed' : failures.length || leftOut.length ? 'partial' : 'empty', failures, gaps, leftOut }
}
const dated = event => /^\d{4}-\d\d-\d\dT.+(Z|[+-]\d\d:\d\d)$/.test(event.time) && Date.parse(event.time) > 0
const timeline = events.filter(dated).sort((a, b) => Date.parse(a.time) - Date.parse(b.time))
const undated = events.filter(event => !dated(event))
const times = kind => timeline.filter(event => event.kind === kind).map(event => Date.parse(event.time))
const minutesTo = time => {
  const elapsed = time - times('impact-start')[0]
  return elapsed >= 0 ? Math.round(elapsed / 60000) : null
}
const minutes = { toDetect: minutesTo(times('detected')[0]), toResolve: minutesTo(times('resolved').pop()) }

phase('Causes')
const proposed = await ask('propose causes', `Propose rival explanations, likeliest first. Tell the trigger from
the conditions that let it do harm. For each, predict something that must be in the evidence if it is true.`,
  { incident, timeline, undated, gaps },
  { causes: listOf({ cause: text, role: choice('trigger', 'condition'), prediction: text }) })
const candidates = proposed?.causes ?? []
leftOut.push(...candidates.slice(limit))
const tested = await each(candidates.slice(0, limit), async cause => {
  const test = await ask(`test ${cause.cause}`, `Try to disprove this cause. Look for its prediction in the sources.
Did it precede the impact, explain who was spared, and end with recovery? Timing alone confirms nothing.`,
    { incident, cause, timeline, sources: found.sources },
    { check: choice('confirmed', 'refuted', 'unverified'), evidence: text })
  return { ...cause, ...(test ?? { check: 'unverified', evidence: 'Not checked.' }) }
})
const causes = tested.filter(cause => cause.check !== 'refuted')
const refuted = tested.filter(cause => cause.check === 'refuted')

phase('Postmortem')
const postmortem = await ask('draft postmortem', `Draft the postmortem. State only confirmed causes as fact; say so
if there is none. Tie each action to a cause or a gap, with a test of when it is done.`,
  { incident, timeline, undated, minutes, causes, refuted, gaps, failures, leftOut },
  { summary: text, actions: listOf({ aim: choice('prevent', 'detect', 'mitigate'), action: text, doneWhen: text }) })
const status = statusOf(true, leftOut.length)
return { status, failures, postmortem, minutes, causes, refuted, timeline, undated, gaps, leftOut }
