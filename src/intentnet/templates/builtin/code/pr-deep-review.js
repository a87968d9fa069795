const META = {
  name: 'pr-deep-review',
  description: 'Review a pull request from several angles, have each finding challenged by a second agent, and derive a merge verdict.',
  tags: ['review', 'pull request', 'pr', 'diff', 'merge', '代码评审', '代码审查', '合并请求'],
  args: {
    prUrl: { type: 'string', required: true, description: 'URL of the pull request, or a branch or commit range of the local repository' },
    maxItems: { type: 'integer', default: 8, description: 'Most groups of related files to review' },
    maxChecks: { type: 'integer', default: 30, description: 'Most findings to verify, gravest first' },
    language: { type: 'string', default: 'English', description: 'Language of the findings and reports' },
  },
  phases: [
    { title: 'Map', detail: 'Read the intent and group the changed files by risk' },
    { title: 'Review', detail: 'Read each group closely, then the whole change for security, compatibility and tests' },
    { title: 'Verify', detail: 'Try to refute each finding' },
  ],
}
const REQUIRED_REASON = 'Independent reviewers each need a context of their own, and no finding should be confirmed by its author.'
'use helpers'

phase('Map')
const change = await ask('map',
  'Read the description and diff of this pull request, without switching the branch of the working tree. State its intent ' +
  'and head commit. Put every changed file in one group of files that must be read together, riskiest group first.',
  { pullRequest: args.prUrl }, { intent: text, headCommit: text, groups: listOf({ name: text, files: texts }) })
if (!change) return { status: 'failed', failures }
if (!change.groups.length) return { status: 'empty', failures, change }

phase('Review')
const leftOut = change.groups.slice(limit)
const everyFile = change.groups.flatMap(group => group.files)
const angles = [
  ...change.groups.slice(0, limit).map(group => ({ ...group, focus: 'logic, boundary values, error paths, races and leaks' })),
  { name: 'security', files: everyFile, focus: 'untrusted input reaching a sink, authorisation and exposed secrets' },
  { name: 'compatibility', files: everyFile, focus: 'callers, stored data, configuration and rollback' },
  { name: 'tests', files: everyFile, focus: 'changed behaviour that no test would catch, and weakened assertions' },
]
const SEVERITIES = ['blocker', 'major', 'minor']
const reviews = await withAnswers(angles, angle => ask(`review: ${angle.name}`,
  `Review these files of the pull request at its head commit for ${angle.focus}. Read the callers too. Report only defects ` +
  'that this change introduces, each with the input that triggers it. A blocker loses data, opens a hole or breaks a main ' +
  'path; a major defect gives wrong behaviour elsewhere. Skip matters of taste. Post no comments.',
  { pullRequest: args.prUrl, intent: change.intent, headCommit: change.headCommit, files: angle.files },
  { findings: listOf({ severity: choice(...SEVERITIES), file: text, line: integer, defect: text, trigger: text, fix: text }) }))
const claims = reviews.flatMap(review => review.findings.map(finding => ({ ...finding, angle: review.name })))
  .sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity))

phase('Verify')
const { findings, refuted, unchecked } = await verify(claims,
  'Trace the trigger through the code at the head commit. Look for a guard that stops it, and see whether the base had it too.',
  { pullRequest: args.prUrl, headCommit: change.headCommit })

const status = statusOf(reviews.length, leftOut.length + unchecked)
const counts = Object.fromEntries(SEVERITIES.map(level => [level, findings.filter(f => f.severity === level).length]))
const verdict = counts.blocker + counts.major ? 'request changes' : counts.minor ? 'approve with comments' : 'approve'
return {
  status, failures, verdict: status === 'ok' ? verdict : null, intent: change.intent, headCommit: change.headCommit,
  counts, leftOut, unchecked, findings, refuted,
}
