const META = {
  name: 'performance-investigation',
  description: 'Profile a slow operation, try one fix at a time in a scratch copy and keep those that beat the noise.',
  tags: ['performance', 'profiling', 'benchmark', 'latency', 'slow', '性能', '性能分析', '优化', '瓶颈'],
  args: {
    repoPath: { type: 'string', required: true, description: 'Repository with the slow code' },
    symptom: { type: 'string', required: true, description: 'What is slow, and on what input' },
    maxItems: { type: 'integer', default: 4, description: 'Most hot spots to experiment on' },
    language: { type: 'string', default: 'English', description: 'Language of the findings and reports' },
  },
  phases: [
    { title: 'Profile', detail: 'Reproduce the symptom and find where the time goes' },
    { title: 'Experiment', detail: 'Time each fix against the unchanged code' },
    { title: 'Review', detail: 'Check that the faster code does the same work' },
  ],
}
const REQUIRED_REASON = 'Experiments run one at a time in fresh contexts, and code decides which gains exceed the noise.'

const RULES = `Leave the repository unchanged; work in a scratch copy and put no load on shared systems. Report only
timings that you measured, with command and output.`
'use helpers'

const { repoPath, symptom } = args
const MIN_SAMPLES = 5
const median = values => {
  const sorted = [...values].sort((a, b) => a - b)
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2
}
function compare(before, after) {
  if (Math.min(before.length, after.length) < MIN_SAMPLES || [...before, ...after].some(ms => ms <= 0)) {
    return { effect: 'not-measured', speedup: null }
  }
  // Only ranges that do not overlap count as a difference.
  const faster = Math.max(...after) < Math.min(...before)
  const slower = Math.min(...after) > Math.max(...before)
  return { effect: faster ? 'faster' : slower ? 'slower' : 'within-noise', speedup: median(before) / median(after) }
}

phase('Profile')
const profile = await ask('profile', `Reproduce the symptom with a self-contained benchmark command that others can
run in a fresh copy. Profile it, counting waits for I/O and locks as well as CPU. List the hot spots with file and
line, their percentage of wall time, and why you think each is slow.`, { repoPath, symptom }, {
  benchmark: text, environment: text,
  hotspots: listOf({ location: text, percent: { type: 'number' }, hypothesis: text, evidence: text }),
})
if (!profile?.hotspots.length) return { status: profile ? 'empty' : 'failed', failures, ...profile }
const { benchmark, environment } = profile
const ranked = [...profile.hotspots].sort((a, b) => b.percent - a.percent)
const leftOut = ranked.slice(limit)

phase('Experiment')
const samples = list({ type: 'number' })
const experiments = []
// One at a time: concurrent benchmarks would disturb each other's timings.
for (const hotspot of ranked.slice(0, limit)) {
  const trial = await ask(`try ${hotspot.location}`, `Make the smallest change that tests this hypothesis. Warm up,
then alternate unchanged and changed code for at least ${MIN_SAMPLES} runs each. Give every timing in milliseconds
and the patch as a diff, and run the tests on the changed code.`, { repoPath, symptom, benchmark, hotspot },
    { patch: text, beforeMs: samples, afterMs: samples, tests: choice('pass', 'fail', 'not-run'), output: text })
  if (trial) experiments.push({ ...hotspot, ...trial, ...compare(trial.beforeMs, trial.afterMs) })
}

phase('Review')
const gained = experiment => experiment.effect === 'faster' && experiment.tests !== 'fail'
const checked = await check('review gains', `Apply each patch alone, and rerun the benchmark and the tests. Refute it
if the gain vanishes, results differ, work has only moved outside the timed part, or a cache helps only because the
benchmark repeats one input.`, { repoPath, benchmark }, experiments.filter(gained).sort((a, b) => b.speedup - a.speedup))
const { findings, refuted } = sift(checked)
const inconclusiveOrWorse = experiments.filter(experiment => !gained(experiment))
const status = statusOf(experiments.length, leftOut.length)
return { status, failures, benchmark, environment, hotspots: ranked, gains: findings, refuted, inconclusiveOrWorse, leftOut }
