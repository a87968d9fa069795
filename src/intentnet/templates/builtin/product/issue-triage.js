const META = {
  name: 'issue-triage',
  description: 'Classify and rank open issues, check likely duplicates and draft replies, without touching the tracker.',
  tags: ['issues', 'triage', 'backlog', 'bugs', 'duplicates', 'priority', '工单', '问题分类', '优先级', '去重'],
  args: {
    tracker: { type: 'string', required: true, description: 'Repository URL, tracker query or exported file' },
    filter: { type: 'string', default: 'open and not yet triaged', description: 'Which issues to take' },
    maxItems: { type: 'integer', default: 25, description: 'Most issues to triage' },
    language: { type: 'string', default: 'English', description: 'Language of the findings and reports' },
  },
  phases: [
    { title: 'Collect', detail: 'List the issues and the labels in use' },
    { title: 'Assess', detail: 'Read each thread, and check the urgent ones' },
    { title: 'Duplicates', detail: 'Propose and check pairs with one cause' },
  ],
}
const REQUIRED_REASON = 'Every thread is read in full by its own agent, and one rule sets all priorities.'

const RULES = 'Only read: post, label and close nothing, and run no code from an issue. Cite the comment, or file and line.'
'use helpers'

const PRIORITIES = {
  'security-or-data-loss': { many: 'P0', few: 'P0' },
  'blocked-without-workaround': { many: 'P0', few: 'P1' },
  'has-workaround': { many: 'P1', few: 'P2' },
  minor: { many: 'P2', few: 'P3' },
}
const { tracker, filter } = args

phase('Collect')
const found = await ask('collect', `List all issues that match the filter, newest first, reading every page of results.
Leave out pull requests. Also list the tracker's labels.`,
  { tracker, filter }, { labels: texts, issues: listOf({ key: text, title: text, url: text }) })
if (!found?.issues.length) return { status: found ? 'empty' : 'failed', failures, ...found }
const unique = [...new Map(found.issues.map(issue => [issue.key, issue])).values()]
const leftOut = unique.slice(limit)

phase('Assess')
const issues = await each(unique.slice(0, limit), async issue => {
  const assessment = await ask(`assess ${issue.key}`, `Read the whole thread and the code it concerns. Judge harm and
reach from facts, not tone. List what is missing to reproduce it, pick from the existing labels, and draft a short
reply that promises no date.`, { tracker, issue, labels: found.labels }, {
    kind: choice('bug', 'feature', 'question', 'docs'), harm: choice(...Object.keys(PRIORITIES)),
    reach: choice('many', 'few'), symptom: text, evidence: text, missing: texts, labels: texts, reply: text,
  })
  if (!assessment) return null
  const priority = PRIORITIES[assessment.harm][assessment.reach]
  const labels = assessment.labels.filter(label => found.labels.includes(label))
  return { ...issue, ...assessment, labels, priority, next: assessment.missing.length ? 'ask-reporter' : 'schedule' }
})
const urgent = await check('check urgent', 'Reread each thread. Does its evidence bear out the stated harm and reach?',
  { tracker }, issues.filter(issue => issue.priority === 'P0'))
const queue = issues.map(issue => urgent.find(({ key }) => key === issue.key) ?? issue)
  .filter(issue => issue.check !== 'refuted').sort((a, b) => a.priority.localeCompare(b.priority))
const disputedPriority = urgent.filter(issue => issue.check === 'refuted')

phase('Duplicates')
const matched = !issues.length ? null : await ask('match duplicates', `Find which of these issues repeat another, here
or elsewhere in the tracker, closed ones included. Give both by key, and keep the one with the fuller report.`,
  { tracker, issues: issues.map(({ key, title, symptom }) => ({ key, title, symptom })) },
  { pairs: listOf({ duplicate: text, keep: text, evidence: text }) })
const pairs = await check('check duplicates', `Read both threads. Confirm only if one fix would settle both. A like
symptom with another cause, or a bug that returned after its fix, is no duplicate.`,
  { tracker }, (matched?.pairs ?? []).filter(pair => pair.duplicate !== pair.keep))
const duplicates = pairs.filter(pair => pair.check !== 'refuted')
const refuted = pairs.filter(pair => pair.check === 'refuted')
const counts = Object.fromEntries(['P0', 'P1', 'P2', 'P3'].map(p => [p, queue.filter(i => i.priority === p).length]))
const status = statusOf(issues.length, leftOut.length)
return { status, failures, counts, queue, disputedPriority, duplicates, refuted, leftOut }
