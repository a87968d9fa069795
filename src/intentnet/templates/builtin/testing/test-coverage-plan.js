const META = {
  name: 'test-coverage-plan',
  description: 'Find the behaviour that no test protects and rank the tests to write by risk for effort.',
  tags: ['tests', 'coverage', 'unit test', 'test plan', 'gaps', '测试', '覆盖率', '单元测试', '测试计划'],
  args: {
    repoPath: { type: 'string', required: true, description: 'Path of the repository' },
    maxItems: { type: 'integer', default: 10, description: 'Most modules to examine' },
    maxChecks: { type: 'integer', default: 30, description: 'Most gaps to verify, most valuable first' },
    language: { type: 'string', default: 'English', description: 'Language of the findings and reports' },
  },
  phases: [
    { title: 'Baseline', detail: 'Measure coverage and rank modules by the cost of a fault' },
    { title: 'Gaps', detail: 'Name faults that would pass the present tests' },
    { title: 'Verify', detail: 'Search the whole suite for a test that catches each fault' },
  ],
}
const REQUIRED_REASON = 'Each module is read beside its tests in a separate context, and a second agent checks that a gap is real.'
'use helpers'

phase('Baseline')
const baseline = await ask('baseline',
  'Find the test framework and measure line coverage, writing reports outside the repository. Run no tests that touch ' +
  'live services. If you cannot measure, set measured to false and the counts to 0; never estimate. List the source ' +
  'modules, first those where a fault costs most (money, permissions, stored data, frequent fixes).',
  { repository: args.repoPath },
  { framework: text, command: text, measured: flag, modules: listOf({ path: text, stakes: text, lines: integer, covered: integer }) })
if (!baseline) return { status: 'failed', failures }
if (!baseline.modules.length) return { status: 'empty', failures, baseline }

phase('Gaps')
const leftOut = baseline.modules.slice(limit).map(unit => unit.path)
const RISK = { high: 9, medium: 3, low: 1 }
const EFFORT = { small: 1, medium: 2, large: 4 }
const examined = await withAnswers(baseline.modules.slice(0, limit), unit => ask(`gaps: ${unit.path}`,
  'Read this module and its tests. A line that runs is not yet tested: name concrete faults (a flipped condition, a ' +
  'dropped error, a boundary off by one) that every assertion would miss. For each, specify a test at the cheapest level ' +
  'that catches it, with real values, and the file where it belongs.',
  { repository: args.repoPath, framework: baseline.framework, unit }, {
    gaps: listOf({
      location: text, survivingFault: text, given: text, expect: text, testFile: text,
      level: choice('unit', 'integration', 'end to end'), risk: choice(...Object.keys(RISK)), effort: choice(...Object.keys(EFFORT)),
    }),
  }))
const gaps = examined.flatMap(unit => unit.gaps.map(gap => ({ ...gap, module: unit.path, value: RISK[gap.risk] / EFFORT[gap.effort] })))
  .sort((a, b) => b.value - a.value)

phase('Verify')
const { findings, refuted, unchecked } = await verify(gaps,
  'Search all tests, including integration and parametrised ones. Refute the gap by citing an assertion that the fault would break.',
  { repository: args.repoPath })

const total = field => baseline.modules.reduce((sum, unit) => sum + unit[field], 0)
const percent = baseline.measured && total('lines') > 0 ? Math.round(1000 * total('covered') / total('lines')) / 10 : null
return {
  status: statusOf(examined.length, leftOut.length + unchecked), failures, leftOut, unchecked,
  lineCoverage: { percent, command: baseline.command }, examined: examined.map(unit => unit.path), plan: findings, refuted,
}
