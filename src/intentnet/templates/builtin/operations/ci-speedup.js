const META = {
  name: 'ci-speedup',
  description: 'Find the critical path of a CI pipeline and estimate what checked speed-ups would take off its wall time.',
  tags: ['ci', 'pipeline', 'build time', 'cache', 'github actions', '持续集成', '流水线', '构建加速', '缓存'],
  args: {
    repoPath: { type: 'string', required: true, description: 'Repository with the CI configuration' },
    pipelineName: { type: 'string', default: 'the pull request pipeline', description: 'Which pipeline to speed up' },
    maxItems: { type: 'integer', default: 6, description: 'Most jobs to study' },
    language: { type: 'string', default: 'English', description: 'Language of the findings and reports' },
  },
  phases: [
    { title: 'Measure', detail: 'Read the job graph and its durations' },
    { title: 'Study', detail: 'Find savings, critical path first, and check that no protection is lost' },
  ],
}
const REQUIRED_REASON = 'Jobs are studied apart, and the wall time is computed from the job graph rather than guessed.'

const RULES = 'Change nothing and start no CI run. Cite file and line, and the run or command behind every duration.'
'use helpers'

const { repoPath, pipelineName } = args

phase('Measure')
const found = await ask('measure', `List this pipeline's jobs under unique names, each with the names of the jobs it
waits for (stages included) and its median seconds over recent passing runs. A matrix is one job, as long as its
slowest member. Without run history, estimate and mark it so.`, { repoPath, pipelineName }, {
  jobs: listOf({
    name: text, needs: texts, seconds: { type: 'number' }, basis: choice('measured', 'estimated'), evidence: text,
  }),
})
if (!found?.jobs.length) return { status: found ? 'empty' : 'failed', failures, ...found }

// A dependency that is unknown or closes a cycle cannot be timed, so it is reported and skipped.
const ignoredDependencies = new Set()
function criticalPath(saving) {
  const paths = new Map()
  const longest = all => all.reduce((a, b) => (b.seconds >= a.seconds ? b : a), { seconds: 0, jobs: [] })
  function pathTo(job) {
    if (paths.has(job)) return paths.get(job)
    paths.set(job, null)
    const before = longest(job.needs.flatMap(name => {
      const needed = found.jobs.find(other => other.name === name)
      const path = needed && pathTo(needed)
      if (!path) ignoredDependencies.add(`${job.name} needs ${name}`)
      return path ? [path] : []
    }))
    const seconds = before.seconds + Math.max(0, job.seconds - saving(job))
    return paths.set(job, { seconds, jobs: [...before.jobs, job.name] }).get(job)
  }
  return longest(found.jobs.map(pathTo))
}
const current = criticalPath(() => 0)
const critical = job => Number(current.jobs.includes(job.name))
const ranked = [...found.jobs].sort((a, b) => critical(b) - critical(a) || b.seconds - a.seconds)
const leftOut = ranked.slice(limit)

phase('Study')
const studies = await each(ranked.slice(0, limit), async job => {
  const study = await ask(`study ${job.name}`, `Find where this job's time goes, step by step. Consider cache misses,
checkout depth, repeated installs and builds, image pulls and test sharding. Give each change as a configuration
snippet with the seconds it saves. Keep every check that runs today.`, { repoPath, job },
    { changes: listOf({ change: text, snippet: text, secondsSaved: { type: 'number' }, evidence: text }) })
  return study && check(`check ${job.name}`, `Refute a change that skips a check, can serve a stale cache, lets
untrusted branches write a trusted cache, or claims to save more than its step takes.`,
    { repoPath, job }, study.changes.map(change => ({ ...change, job: job.name })))
})
const checked = studies.flat().sort((a, b) => b.secondsSaved - a.secondsSaved)
const { findings, refuted } = sift(checked)
// Savings within a job may overlap, so only its largest confirmed one counts.
const estimated = criticalPath(job =>
  Math.max(0, ...findings.filter(f => f.job === job.name && f.check === 'confirmed').map(f => f.secondsSaved)))
const status = statusOf(studies.length, leftOut.length)
return {
  status, failures, current, estimated, estimatedSecondsSaved: current.seconds - estimated.seconds,
  changes: findings, refuted, jobs: found.jobs, ignoredDependencies: [...ignoredDependencies], leftOut,
}
