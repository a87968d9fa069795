const META = {
  name: 'flaky-test-triage',
  description: 'Rerun suspect tests, tell flaky from broken by their failure counts and find the cause of each.',
  tags: ['flaky', 'tests', 'intermittent', 'ci', 'race condition', '不稳定测试', '偶发失败', '测试'],
  args: {
    repoPath: { type: 'string', required: true, description: 'Repository whose tests fail now and then' },
    runs: { type: 'number', default: 20, description: 'Reruns of each test in each setting' },
    maxItems: { type: 'integer', default: 8, description: 'Most tests to rerun' },
    language: { type: 'string', default: 'English', description: 'Language of the findings and reports' },
  },
  phases: [
    { title: 'Suspects', detail: 'Find tests with mixed results' },
    { title: 'Rerun', detail: 'Repeat each test alone and among its neighbours' },
    { title: 'Diagnose', detail: 'Find each cause and have it checked' },
  ],
}
const REQUIRED_REASON = 'Each test needs its own reruns, a diagnosis and an independent check of that diagnosis.'

const RULES = 'Leave the repository unchanged; experiment in a scratch copy. Cite file and line, command and output.'
'use helpers'

const { repoPath } = args

phase('Suspects')
const found = await ask('find suspects', `List tests that may be flaky, most disruptive first. Look for a pass and a
failure on one commit in CI history, retry or quarantine markers, and commits that mention flakiness.`,
  { repoPath }, { tests: listOf({ test: text, command: text, evidence: text }) })
if (!found?.tests.length) return { status: found ? 'empty' : 'failed', failures, ...found }
const leftOut = found.tests.slice(limit)

phase('Rerun')
const tally = record({ passed: integer, failed: integer })
const measured = []
// One at a time: concurrent reruns would compete for ports and cores and cause failures of their own.
for (const suspect of found.tests.slice(0, limit)) {
  const result = await ask(`rerun ${suspect.test}`, `With retries and result caches off, run this test ${args.runs}
times alone, then ${args.runs} times with its neighbours in shuffled order. Count only this test's results, in runs
that took place. Keep the failure output and the seeds.`,
    { repoPath, suspect }, { alone: tally, shuffled: tally, output: text })
  if (!result) continue
  const failed = result.alone.failed + result.shuffled.failed
  const runs = failed + result.alone.passed + result.shuffled.passed
  if (runs <= 0) {
    failures.push({ step: `rerun ${suspect.test}`, reason: 'The test never ran.' })
    continue
  }
  const behaviour = !failed ? 'not-reproduced' : failed === runs ? 'always-fails' : 'flaky'
  // With no failure in n runs, this is the one-sided 95% upper limit of the failure rate.
  const rateCouldBeUpTo = failed ? null : 1 - 0.05 ** (1 / runs)
  measured.push({ ...suspect, ...result, runs, behaviour, failureRate: failed / runs, rateCouldBeUpTo })
}

phase('Diagnose')
const kind = choice('test-order', 'race', 'clock', 'randomness', 'network', 'resource', 'product-bug')
const tests = await each(measured.sort((a, b) => b.failureRate - a.failureRate), async test => {
  const diagnosis = await ask(`diagnose ${test.test}`, `Read the test, its fixtures and the code under test. Name what
differs between a pass and a failure, and how to force the failure. Failing only when shuffled points to shared
state. A retry or a longer sleep is no fix. Give no cause if the evidence shows none.`, { repoPath, test },
    { causes: listOf({ kind, location: text, mechanism: text, howToForce: text, fix: text }) })
  const checked = await check(`check ${test.test}`, `In a scratch copy, force the failure as described, then apply
the fix and force it again. Confirm only if it fails before and passes after.`, { repoPath, test }, diagnosis?.causes ?? [])
  const refuted = checked.filter(cause => cause.check === 'refuted')
  return { ...test, causes: checked.filter(cause => cause.check !== 'refuted'), refuted }
})
const count = behaviour => tests.filter(test => test.behaviour === behaviour).length
const counts = { flaky: count('flaky'), alwaysFails: count('always-fails'), notReproduced: count('not-reproduced') }
const status = statusOf(tests.length, leftOut.length)
return { status, failures, counts, tests, leftOut }
