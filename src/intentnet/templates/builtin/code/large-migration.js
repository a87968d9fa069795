const META = {
  name: 'large-migration',
  description: 'Edit a codebase to carry out a migration: a pilot first, then reviewed batches, then the full checks.',
  tags: ['migration', 'codemod', 'refactor', 'upgrade', 'rewrite', '迁移', '批量修改', '重构', '升级'],
  args: {
    repoPath: { type: 'string', required: true, description: 'Repository to edit, with no uncommitted changes' },
    migration: { type: 'string', required: true, description: 'What to migrate from, and to what' },
    maxItems: { type: 'integer', default: 12, description: 'Most batches to migrate, the pilot included' },
    language: { type: 'string', default: 'English', description: 'Language of the findings and reports' },
  },
  phases: [
    { title: 'Plan', detail: 'Run the checks, write a recipe and divide the files' },
    { title: 'Pilot', detail: 'Prove the recipe on one batch' },
    { title: 'Migrate', detail: 'Edit and review the other batches' },
    { title: 'Verify', detail: 'Run the checks again and search for leftovers' },
  ],
}
const REQUIRED_REASON = 'The edits exceed one context, and each batch needs its own files and a separate reviewer.'

const RULES = `Edit only files that your task tells you to edit. Others share this tree: never commit, stash, reset
or switch branch. Cite file and line, command and output.`
'use helpers'

const { repoPath, migration } = args

phase('Plan')
const plan = await ask('plan', `Plan this migration; you are blocked if the tree has uncommitted changes. Run the
build and tests and record what already fails. Write a recipe with before and after examples, and a search command
that finds the old form. Divide every affected file into batches of about ten that can be edited independently:
files that must change together share a batch. Put shared groundwork, or else a typical batch, first. Give paths
relative to the repository.`, { repoPath, migration }, {
  recipe: text, searchCommand: text, checkCommand: text, alreadyFailing: texts,
  batches: listOf({ name: text, files: texts }),
})
if (!plan?.batches.length) return { status: plan ? 'empty' : 'failed', failures, ...plan }
// A file has one owner, so that two agents never edit it at once.
const owned = new Set()
const claim = file => !owned.has(file) && owned.add(file)
const planned = plan.batches
  .map(({ name, files }) => ({ name, files: files.map(file => file.replace(/^\.\//, '')).filter(claim) }))
  .filter(batch => batch.files.length)
if (!planned.length) return { status: 'empty', failures, ...plan }

async function migrate(batch, lessons) {
  const context = { repoPath, migration, recipe: plan.recipe, lessons, batch }
  const edit = await ask(`migrate ${batch.name}`, `Apply the recipe by editing this batch's files and no others. Keep
behaviour the same and weaken no test. List what you could not migrate, and what the recipe should have said.`,
    context, { changed: texts, skipped: texts, lessons: texts })
  if (!edit) return { ...batch, state: 'may-be-half-edited', edit, review: null }
  const review = await ask(`review ${batch.name}`, `Read the git diff of this batch's files and run their tests if
they can run yet. Reject changed behaviour, missed uses, weakened tests and unrelated edits.`,
    { ...context, edit }, { state: choice('accepted', 'rejected'), evidence: text })
  return { ...batch, state: review?.state ?? 'unverified', edit, review }
}

phase('Pilot')
const pilot = await migrate(planned[0], [])
if (pilot.state !== 'accepted') {
  const stopped = 'The pilot was not accepted. Its edits are still in the tree; no other batch was started.'
  return { status: pilot.edit ? 'partial' : 'failed', failures, stopped, batches: [pilot], leftOut: planned.slice(1) }
}

phase('Migrate')
const leftOut = planned.slice(limit)
const batches = [pilot, ...await each(planned.slice(1, limit), batch => migrate(batch, pilot.edit.lessons))]

phase('Verify')
const { checkCommand, searchCommand, alreadyFailing } = plan
const verification = await ask('verify', `Run the check and the search over the whole repository. List failures that
are not in alreadyFailing, remaining uses of the old form, and changed files that no batch owns.`,
  { repoPath, migration, checkCommand, searchCommand, alreadyFailing, owned: batches.flatMap(batch => batch.files) },
  { newFailures: texts, leftovers: texts, strayEdits: texts, output: text })
const status = statusOf(true, leftOut.length)
const finished = status === 'ok' && batches.every(batch => batch.state === 'accepted' && !batch.edit.skipped.length)
  && [verification.newFailures, verification.leftovers, verification.strayEdits].every(found => !found.length)
const verdict = status !== 'ok' ? null : finished ? 'migrated' : 'needs-work'
return { status, failures, verdict, verification, recipe: plan.recipe, alreadyFailing, batches, leftOut }
