const META = {
  name: 'refactor-feasibility',
  description: 'Trace what a proposed refactoring touches, verify its obstacles, and say whether and in which steps it can be done.',
  tags: ['refactor', 'feasibility', 'impact analysis', 'blast radius', 'design', '重构', '可行性', '影响分析'],
  args: {
    target: { type: 'string', required: true, description: 'The refactoring: what should change, and into what' },
    repoPath: { type: 'string', required: true, description: 'Path of the repository' },
    maxItems: { type: 'integer', default: 10, description: 'Most affected areas to trace' },
    maxChecks: { type: 'integer', default: 20, description: 'Most obstacles to verify, hardest first' },
    language: { type: 'string', default: 'English', description: 'Language of the findings and reports' },
  },
  phases: [
    { title: 'Scope', detail: 'Locate the target, its invariants and its dependants' },
    { title: 'Trace', detail: 'Work out the edits and obstacles in each area' },
    { title: 'Verify', detail: 'Try to refute each obstacle' },
    { title: 'Sequence', detail: 'Plan reversible steps' },
  ],
}
const REQUIRED_REASON = 'Dependants are traced side by side, and an obstacle that could stop the work is checked by a second agent.'
'use helpers'

phase('Scope')
const proposal = { repository: args.repoPath, refactoring: args.target }
const scope = await ask('scope',
  'Locate the code to be refactored; if it does not exist, you are blocked. State the observable behaviour that must stay. ' +
  'List the affected areas, the target itself first. Search beyond imports: reflection, configuration, serialised names, ' +
  'database columns, build scripts and published interfaces.',
  proposal, { invariants: texts, areas: listOf({ path: text, coupling: text }) })
if (!scope) return { status: 'failed', failures }
if (!scope.areas.length) return { status: 'empty', failures, scope }

phase('Trace')
const leftOut = scope.areas.slice(limit)
const traces = await withAnswers(scope.areas.slice(0, limit), area => ask(`trace: ${area.path}`,
  'List each site in this area that must change, and whether a tool could make the edit. Name the tests that would notice ' +
  'a broken invariant. An obstacle is blocking only if no adapter or staged migration gets round it.',
  { ...proposal, invariants: scope.invariants, area }, {
    sites: listOf({ location: text, mechanical: flag }), guardingTests: texts,
    obstacles: listOf({ obstacle: text, blocking: flag, workaround: text, evidence: text }),
  }))

phase('Verify')
const { findings, refuted, unchecked } = await verify(
  traces.flatMap(area => area.obstacles.map(obstacle => ({ ...obstacle, area: area.path }))).sort((a, b) => b.blocking - a.blocking),
  'Read the cited code and see whether the refactoring really collides with it.', proposal)
const areas = traces.map(({ obstacles, ...area }) => area)
const sites = new Map(traces.flatMap(area => area.sites).map(site => [site.location, site]))
const unguarded = traces.filter(area => area.sites.length && !area.guardingTests.length).map(area => area.path)

phase('Sequence')
const plan = traces.length ? await ask('sequence',
  'Plan the refactoring as expand, migrate, contract: tests for unguarded areas first, the build passing after each step. ' +
  'If an obstacle blocks it, plan its removal. Also give the cheapest alternative that gains most of the benefit.',
  { ...proposal, invariants: scope.invariants, areas, obstacles: findings, unguarded, notTraced: leftOut },
  { steps: listOf({ action: text, proof: text, rollback: text }), alternative: text }) : null

const status = statusOf(traces.length, leftOut.length + unchecked)
const verdict = findings.some(f => f.blocking) ? 'blocked' : findings.length || unguarded.length ? 'feasible after preparation' : 'feasible'
return {
  status, failures, verdict: status === 'ok' ? verdict : null, leftOut, unchecked, invariants: scope.invariants,
  counts: { sites: sites.size, needingJudgement: [...sites.values()].filter(site => !site.mechanical).length },
  unguarded, obstacles: findings, refuted, plan, areas,
}
