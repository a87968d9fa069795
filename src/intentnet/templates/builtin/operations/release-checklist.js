const META = {
  name: 'release-checklist',
  description: 'Check a release candidate against standard and project gates, audit every pass, and derive a go or no-go.',
  tags: ['release', 'checklist', 'changelog', 'rollback', 'deployment', 'go no-go', '发布', '上线', '检查清单', '回滚'],
  args: {
    version: { type: 'string', required: true, description: 'The version to release, such as 2.4.0' },
    repoPath: { type: 'string', default: '.', description: 'Path of the repository' },
    maxItems: { type: 'integer', default: 8, description: 'Most project gates to check besides the six standard ones' },
    language: { type: 'string', default: 'English', description: 'Language of the findings and reports' },
  },
  phases: [
    { title: 'Scope', detail: 'Fix the candidate commit, its changes and the release rules of the project' },
    { title: 'Check', detail: 'Gather evidence for each gate' },
    { title: 'Audit', detail: 'Have a second agent reproduce each pass or waiver' },
  ],
}
const REQUIRED_REASON = 'Gates are independent of one another, and no gate should pass on the word of one agent.'
'use helpers'

phase('Scope')
const scope = await ask('scope',
  'Find the candidate commit for this version and the previous release (empty for a first release). Summarise the changes ' +
  'between them. From release documents and CI, list the gates that the project demands beyond version numbers, ' +
  'changelog, tests, packaging, compatibility and rollback, mandatory ones first.',
  { repository: args.repoPath, version: args.version },
  { commit: text, previous: text, changes: texts, gates: listOf({ name: text, criterion: text, mandatory: flag }) })
if (!scope) return { status: 'failed', failures }
if (!scope.changes.length) return { status: 'empty', failures, scope }

phase('Check')
const STANDARD = {
  version: 'All manifests state this version, its size fits the changes, and no other commit has its tag',
  changelog: 'Every change that users notice is in the notes, and breaking ones have upgrade steps',
  tests: 'The required tests passed on exactly the candidate commit, with none newly skipped',
  packaging: 'The artefact builds from a clean copy, starts, and holds no secrets or stray files',
  compatibility: 'Interfaces, configuration and stored data of the previous release work, or the break is announced',
  rollback: 'There is a way back to the previous release, also after data migrations',
}
const gates = [...Object.entries(STANDARD).map(([name, criterion]) => ({ name, criterion, mandatory: true })), ...scope.gates.slice(0, limit)]
const leftOut = scope.gates.slice(limit)
const release = { repository: args.repoPath, version: args.version, commit: scope.commit, previous: scope.previous, changes: scope.changes }
const CAUTION = 'Build and test only in a temporary copy. Never tag, push, publish or deploy.'
const judgement = { result: choice('pass', 'fail', 'not applicable', 'unknown'), evidence: text, remedy: text }
const answers = await parallel(gates.map(gate => () => ask(`check: ${gate.name}`,
  `Check this gate at the candidate commit. Without evidence the result is unknown, not pass. ${CAUTION}`, { release, gate }, judgement)))

phase('Audit')
const clears = answer => answer !== null && ['pass', 'not applicable'].includes(answer.result)
const checklist = await parallel(gates.map((gate, index) => async () => {
  const check = answers[index]
  const audit = clears(check) ? await ask(`audit: ${gate.name}`,
    'Another agent passed or waived this gate. Reproduce its evidence, make sure that it concerns the candidate commit and ' +
    `the whole criterion, and give your own result. ${CAUTION}`, { release, gate, check }, judgement) : null
  const failed = [check, audit].some(answer => answer !== null && answer.result === 'fail')
  return { ...gate, state: failed ? 'failed' : clears(audit) ? 'cleared' : 'unverified', check, audit }
}))

const open = checklist.filter(gate => gate.state !== 'cleared')
const blockers = open.filter(gate => gate.mandatory).map(gate => gate.name)
const warnings = open.filter(gate => !gate.mandatory).map(gate => gate.name)
const status = statusOf(answers.filter(Boolean).length, leftOut.length)
const verdict = blockers.length ? 'no-go' : warnings.length ? 'go with warnings' : 'go'
return { status, failures, verdict: status === 'ok' ? verdict : null, blockers, warnings, leftOut, release, checklist }
