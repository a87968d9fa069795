const META = {
  name: 'docs-drift-check',
  description: 'Test what the documentation claims against the code, and find public features that it never mentions.',
  tags: ['documentation', 'drift', 'outdated', 'readme', 'examples', '文档', '文档过期', '一致性', '示例'],
  args: {
    repoPath: { type: 'string', required: true, description: 'Repository with the code and its documentation' },
    maxItems: { type: 'integer', default: 12, description: 'Most pages to check' },
    language: { type: 'string', default: 'English', description: 'Language of the findings and reports' },
  },
  phases: [
    { title: 'Pages', detail: 'Find the pages that describe the current product' },
    { title: 'Docs to code', detail: 'Test the claims of each page and check the mismatches' },
    { title: 'Code to docs', detail: 'Look for public features that no page covers' },
  ],
}
const REQUIRED_REASON = 'Each page is traced to the code in its own context, and mismatches get a second reading.'

const RULES = `Leave the repository unchanged. Run examples only in a scratch copy, and none that deploys, pays or
deletes. Cite file and line, command and output.`
'use helpers'

const { repoPath } = args

phase('Pages')
const found = await ask('find pages', `List the pages that describe the current product, with the code that each
covers. Skip changelogs, decision records and generated pages. Put setup guides first, then pages whose code has
changed most since their last edit.`, { repoPath }, { pages: listOf({ path: text, covers: texts }) })
if (!found?.pages.length) return { status: found ? 'empty' : 'failed', failures, ...found }
const leftOut = found.pages.slice(limit)

phase('Docs to code')
const mismatch = record({
  line: integer, docsSay: text, codeDoes: text, evidence: text, correction: text,
  effect: choice('breaks-the-reader', 'misleads', 'cosmetic'), fixIn: choice('docs', 'code'),
})
const pages = await each(found.pages.slice(0, limit), async page => {
  const reading = await ask(`read ${page.path}`, `Test every checkable claim on this page: commands, flags, signatures,
defaults, settings, paths, versions, local links and example output. Sort them into holds (a few words each),
mismatches and untestable. Use the history to tell a stale page from a regression in the code.`,
    { repoPath, page }, { holds: texts, mismatches: list(mismatch), untestable: texts })
  if (!reading) return null
  const mismatches = await check(`check ${page.path}`, `Reread each passage in context. Refute the mismatch if an alias,
a wrapper, a platform or a stated version makes the page right.`,
    { repoPath, page }, reading.mismatches.map(mismatch => ({ ...mismatch, path: page.path })))
  return { path: page.path, held: reading.holds.length, untestable: reading.untestable, mismatches }
})
if (!pages.length) return { status: 'failed', failures, leftOut }

phase('Code to docs')
const surface = await ask('find undocumented', `List the public commands, options, settings, endpoints and exports
that no documentation mentions. Search all pages, generated ones too. Skip what is internal or hidden on purpose.`,
  { repoPath, pages: found.pages }, { features: listOf({ feature: text, definedAt: text, belongsIn: text }) })
const omissions = await check('check undocumented', `Refute a feature that is documented under any name, or is not
public.`, { repoPath }, surface?.features ?? [])

const standing = finding => finding.check !== 'refuted'
const mismatches = pages.flatMap(page => page.mismatches)
const drift = mismatches.filter(standing)
const undocumented = omissions.filter(standing)
const refuted = [...mismatches, ...omissions].filter(finding => !standing(finding))
const coverage = pages.map(({ mismatches, ...page }) => ({ ...page, drifted: mismatches.filter(standing).length }))
const examined = pages.some(page => page.held) || mismatches.length || omissions.length
const status = failures.length || leftOut.length ? 'partial' : examined ? 'ok' : 'empty'
const agreement = pages.some(page => page.untestable.length) ? 'no-drift-in-tested-claims' : 'in-sync'
const verdict = status !== 'ok' ? null : drift.length || undocumented.length ? 'drifted' : agreement
return { status, failures, verdict, drift, undocumented, refuted, coverage, leftOut }
