const META = {
  name: 'dep-uplift-plan',
  description: 'Plan dependency upgrades in waves, from the release notes of each package and the places where the project uses it.',
  tags: ['dependencies', 'upgrade', 'outdated', 'breaking changes', 'migration', '依赖', '升级', '版本', '兼容性'],
  args: {
    manifest: { type: 'string', required: true, description: 'Path of the manifest, such as package.json or pyproject.toml' },
    maxItems: { type: 'integer', default: 15, description: 'Most upgrades to study' },
    language: { type: 'string', default: 'English', description: 'Language of the findings and reports' },
  },
  phases: [
    { title: 'Survey', detail: 'Find outdated packages and those that must move together' },
    { title: 'Study', detail: 'Compare release notes with the code that uses each package' },
    { title: 'Challenge', detail: 'Look again at upgrades that were called harmless' },
  ],
}
const REQUIRED_REASON = 'The release notes of each package fill a context, and upgrades that look harmless need a second reader.'
'use helpers'

phase('Survey')
const survey = await ask('survey',
  'Ask the package manager which direct dependencies are outdated; if the registry does not answer, you are blocked. Make ' +
  'one upgrade of packages that peer constraints tie together. List unsupported and vulnerable versions first. Also give ' +
  'the runtime versions that the project supports and its test command.',
  { manifest: args.manifest },
  { runtime: text, testCommand: text, upgrades: listOf({ name: text, packages: listOf({ name: text, from: text, to: text }) }) })
if (!survey) return { status: 'failed', failures }
if (!survey.upgrades.length) return { status: 'empty', failures, survey }

phase('Study')
const leftOut = survey.upgrades.slice(limit)
const project = { manifest: args.manifest, runtime: survey.runtime }
const breaks = listOf({ change: text, sourceUrl: text, usedAt: text, edit: text })
const studies = await withAnswers(survey.upgrades.slice(0, limit), upgrade => ask(`study: ${upgrade.name}`,
  'Read the release notes of every version between from and to, then search the project for what they change. List only ' +
  'breaks that touch it. Under conflicts, list runtime or peer constraints that forbid the upgrade today. Say how to undo it.',
  { ...project, upgrade }, { benefit: text, breaks, conflicts: texts, rollback: text }))

phase('Challenge')
const plans = await parallel(studies.map(study => async () => {
  if (study.conflicts.length) return { ...study, wave: 'held' }
  if (study.breaks.length) return { ...study, wave: 'alone' }
  const second = await ask(`challenge: ${study.name}`,
    'This upgrade is said to need no edits. Look for what release notes hide: changed defaults, removed transitive ' +
    'packages, use of private names, and regressions in the upstream tracker. List those that touch the project.',
    { ...project, study }, { breaks, searched: text })
  if (!second) return { ...study, wave: 'unverified' }
  return { ...study, ...second, wave: second.breaks.length ? 'alone' : 'batch' }
}))

const WAVES = {
  batch: 'No break found by two readers: upgrade together in one commit',
  alone: 'Needs edits: one commit each, fewest edits first',
  unverified: 'The second reading failed: check before upgrading',
  held: 'Resolve the conflicts first',
}
const waves = Object.entries(WAVES).map(([wave, rule]) => ({
  wave, rule, upgrades: plans.filter(plan => plan.wave === wave).sort((a, b) => a.breaks.length - b.breaks.length),
})).filter(wave => wave.upgrades.length)
return {
  status: statusOf(studies.length, leftOut.length), failures, leftOut,
  outdated: survey.upgrades.length, afterEachCommit: survey.testCommand, waves,
}
