const META = {
  name: 'data-clean-validate',
  description: 'Profile a data source, derive cleaning rules, and have a second agent rehearse them on a copy and account for every row.',
  tags: ['data quality', 'cleaning', 'validation', 'csv', 'etl', 'duplicates', '数据清洗', '数据质量', '校验', '去重'],
  args: {
    source: { type: 'string', required: true, description: 'File, folder or database to examine; it is never changed' },
    rules: { type: 'string', default: 'None given; infer them from the schema and documentation', description: 'Business rules that the data must meet' },
    maxItems: { type: 'integer', default: 6, description: 'Most tables to examine' },
    language: { type: 'string', default: 'English', description: 'Language of the findings and reports' },
  },
  phases: [
    { title: 'Inventory', detail: 'Find the tables, their keys and their formats' },
    { title: 'Profile', detail: 'Count violations and write a cleaning script' },
    { title: 'Rehearse', detail: 'Run the script on a copy and recount' },
  ],
}
const REQUIRED_REASON = 'Tables are profiled side by side, and a cleaning script is tested by an agent that did not write it.'
'use helpers'

phase('Inventory')
const inventory = await ask('inventory',
  'List the tables, sheets or files of this source that hold rows, most important first. Give what one row means, its key, ' +
  'its references to other tables and its format (encoding, delimiter, header). Use read-only access.',
  { source: args.source }, { tables: listOf({ name: text, grain: text, key: text, references: texts, format: text }) })
if (!inventory) return { status: 'failed', failures }
if (!inventory.tables.length) return { status: 'empty', failures }

phase('Profile')
const leftOut = inventory.tables.slice(limit).map(table => table.name)
const profiles = await withAnswers(inventory.tables.slice(0, limit), table => ask(`profile: ${table.name}`,
  'Count over all rows, by query or program: missing values and their stand-ins, duplicate keys, wrong types, mixed units ' +
  'and date formats, impossible values, orphans and breaches of the rules. Give the check behind each count and mask ' +
  'personal data in examples. Return a script that reads the table and writes a cleaned copy and a quarantine file. It ' +
  'never invents a value: what it cannot repair with certainty goes to quarantine. With no problems, leave it empty.',
  { source: args.source, rules: args.rules, table },
  { rows: integer, problems: listOf({ column: text, problem: text, rows: integer, check: text, example: text, remedy: text }), script: text }))

phase('Rehearse')
const tables = await parallel(profiles.map(profile => async () => {
  const rehearsal = await ask(`rehearse: ${profile.name}`,
    'Copy this table to a temporary folder. Read the script, and run it only if it writes nowhere else; with no script the ' +
    'copy is the output. Count the rows yourself, check the output against the rules with your own queries, and run the ' +
    'script on its output to see that nothing changes. Under damage, list valid values that it altered. Delete the copy.',
    { source: args.source, rules: args.rules, profile },
    { rowsIn: integer, kept: integer, merged: integer, quarantined: integer, violationsLeft: integer, idempotent: flag, damage: texts, evidence: text })
  if (!rehearsal) return { ...profile, check: 'unverified', objections: [], rehearsal }
  const lost = rehearsal.rowsIn - rehearsal.kept - rehearsal.merged - rehearsal.quarantined
  const objections = [
    rehearsal.rowsIn !== profile.rows && `The agents counted ${profile.rows} and ${rehearsal.rowsIn} rows`,
    lost !== 0 && `Rows in and rows out differ by ${lost}`,
    rehearsal.violationsLeft > 0 && `${rehearsal.violationsLeft} violations remain`,
    !rehearsal.idempotent && 'A second run changes the output',
    rehearsal.damage.length > 0 && 'Valid values were altered',
  ].filter(Boolean)
  return { ...profile, check: objections.length ? 'rejected' : 'confirmed', objections, rehearsal }
}))

const status = statusOf(tables.length, leftOut.length)
const problems = tables.flatMap(table => table.problems).length
const verdict = tables.some(table => table.check !== 'confirmed') ? 'needs attention' : problems ? 'cleanable' : 'clean'
return { status, failures, verdict: status === 'ok' ? verdict : null, leftOut, counts: { tables: tables.length, problems }, tables }
