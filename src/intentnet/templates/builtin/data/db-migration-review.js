const META = {
  name: 'db-migration-review',
  description: 'Review database migrations for locks, data loss, rollback and compatibility during a rolling deploy.',
  tags: ['database', 'migration', 'schema', 'sql', 'ddl', 'zero downtime', '数据库', '迁移', '表结构变更', '锁表'],
  args: {
    migrationsPath: { type: 'string', required: true, description: 'Migration file or folder, inside its repository' },
    database: { type: 'string', default: 'as the repository configures it', description: 'Engine, version, table sizes' },
    maxItems: { type: 'integer', default: 10, description: 'Most migrations to review' },
    language: { type: 'string', default: 'English', description: 'Language of the findings and reports' },
  },
  phases: [
    { title: 'Inventory', detail: 'Find the engine and the pending migrations' },
    { title: 'Review', detail: 'Examine each migration and check its hazards' },
    { title: 'Rollout', detail: 'Order the migrations and code deploys' },
  ],
}
const REQUIRED_REASON = 'Each migration is traced through the application, and a second agent checks the hazards.'

const RULES = 'Change nothing and connect to no existing database. Cite file and line, and the manual for lock behaviour.'
'use helpers'

const { migrationsPath, database } = args

phase('Inventory')
const found = await ask('inventory', `Find the engine and version, and whether the migration tool wraps each file in a
transaction. List the migrations to review in the order they apply: the named file, or those not yet on the main
branch, or all if that cannot be told. State which rule you used.`, { migrationsPath, database },
  { engine: text, transactions: text, selection: text, migrations: listOf({ path: text, tables: texts }) })
if (!found?.migrations.length) return { status: found ? 'empty' : 'failed', failures, ...found }
const leftOut = found.migrations.slice(limit)
const context = { migrationsPath, database, engine: found.engine, transactions: found.transactions }

phase('Review')
const hazard = record({
  severity: choice('blocker', 'caution'), kind: choice('lock', 'data-loss', 'compatibility', 'backfill', 'rollback'),
  location: text, statement: text, consequence: text, saferForm: text,
})
const reviews = await each(found.migrations.slice(0, limit), async migration => {
  const earlier = found.migrations.slice(0, found.migrations.indexOf(migration))
  const review = await ask(`review ${migration.path}`, `For each SQL statement that this migration runs, work out the
lock, how long it is held, and whether the table is scanned or rewritten. Look for missing lock timeouts, narrowed
types, constraints that existing rows break, and unbatched backfills. Search the application for each changed column:
the old code must keep working on the new schema. Does the down migration restore the data, or only the shape?
Take a table of unknown size as large.`, { ...context, migration, earlier },
    { hazards: list(hazard), rollback: choice('full', 'schema-only', 'none') })
  if (!review) return null
  const hazards = await check(`check ${migration.path}`, `Try to refute these hazards. This engine version may do the
operation online, the table may be new in this release, or no deployed code may use the column.`,
    { ...context, migration, earlier }, review.hazards.map(hazard => ({ ...hazard, path: migration.path })))
  return { ...migration, rollback: review.rollback, hazards }
})
const checked = reviews.flatMap(review => review.hazards)
const { findings, refuted } = sift(checked)
const migrations = reviews.map(({ path, tables, rollback }) => ({ path, tables, rollback }))
const irreversible = migrations.filter(migration => migration.rollback !== 'full').map(({ path }) => path)

phase('Rollout')
const rollout = !reviews.length ? null : await ask('plan rollout', `Order the rollout as expand, backfill, switch the
code, contract, omitting stages that are not needed. Give each step a check and a way back, and put a tested backup
before anything irreversible. Name migrations that were not reviewed.`,
  { ...context, migrations, hazards: findings, irreversible, failures, leftOut },
  { steps: listOf({ action: text, verify: text, wayBack: text }) })
const blockers = findings.filter(hazard => hazard.severity === 'blocker').length
const status = statusOf(reviews.length, leftOut.length)
const verdict = status !== 'ok' ? null : blockers ? 'block' : findings.length || irreversible.length ? 'caution' : 'approve'
return {
  status, failures, verdict, engine: found.engine, selection: found.selection, blockers, hazards: findings, refuted,
  irreversible, rollout, migrations, leftOut,
}
