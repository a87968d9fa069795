const META = {
  name: 'accessibility-audit',
  description: 'Audit the main screens against WCAG 2.2 AA, group barriers by component and list what was not tested.',
  tags: ['accessibility', 'a11y', 'wcag', 'aria', 'keyboard', 'screen reader', '无障碍', '可访问性', '前端'],
  args: {
    target: { type: 'string', required: true, description: 'URL of the site, or path of its front-end source' },
    maxItems: { type: 'integer', default: 6, description: 'Most screens to audit' },
    language: { type: 'string', default: 'English', description: 'Language of the findings and reports' },
  },
  phases: [
    { title: 'Sample', detail: 'Choose screens that cover the main tasks' },
    { title: 'Audit', detail: 'Make three passes over each screen and check the barriers' },
  ],
}
const REQUIRED_REASON = 'Each screen needs separate keyboard, semantics and visual passes, and a check of their findings.'

const RULES = `Change nothing and submit no form on a live site. Cite the selector or file and line, and what you
observed or measured.`
'use helpers'

const PASSES = {
  keyboard: `Check keyboard operation (2.1.1), traps (2.1.2), skip links (2.4.1), focus order (2.4.3), visible and
unobscured focus (2.4.7, 2.4.11), alternatives to dragging (2.5.7) and time limits (2.2.1).`,
  semantics: `Check text alternatives (1.1.1), captions (1.2.2), structure (1.3.1), page title (2.4.2), language
(3.1.1), errors and labels (3.3.1, 3.3.2), sign-in without a memory test (3.3.8), name, role and value (4.1.2) and
status messages (4.1.3).`,
  visual: `Check meaning carried by colour alone (1.4.1), text contrast of 4.5:1, or 3:1 if large (1.4.3), 200% zoom
(1.4.4), reflow at 320 CSS pixels (1.4.10), control contrast of 3:1 (1.4.11), pausable motion (2.2.2) and targets of
24 by 24 CSS pixels (2.5.8).`,
}
const IMPACTS = ['blocks-task', 'hinders', 'minor']
const { target } = args

phase('Sample')
const found = await ask('sample screens', `Choose screens that cover the main tasks and each distinct layout, most
used first. Name the states to test, such as open dialogs and form errors.`,
  { target }, { screens: listOf({ name: text, location: text, states: texts }) })
if (!found?.screens.length) return { status: found ? 'empty' : 'failed', failures, ...found }
const leftOut = found.screens.slice(limit)

phase('Audit')
const barrier = record({
  criterion: { type: 'string', description: 'The number alone, such as 1.4.3' }, component: text,
  impact: choice(...IMPACTS), seenIn: choice('browser', 'source'), problem: text, evidence: text, fix: text,
})
const audits = await each(found.screens.slice(0, limit), async screen => {
  const passes = await each(Object.entries(PASSES), ([name, checklist]) => ask(`${name} ${screen.name}`,
    `Audit this screen in each of its states against WCAG 2.2 AA. ${checklist}
Use a browser if you have one. List as untested whatever your tools cannot settle.`,
    { target, screen }, { barriers: list(barrier), untested: texts }))
  if (!passes.length) return null
  const barriers = await check(`check ${screen.name}`, `Reproduce each barrier. Refute it if native semantics or an
ancestor supplies what is missing, or the criterion exempts it, as with decoration and disabled controls.`,
    { target, screen }, passes.flatMap(pass => pass.barriers.map(found => ({ ...found, screen: screen.name }))))
  return { screen: screen.name, barriers, untested: passes.flatMap(pass => pass.untested) }
})
const rank = barrier => IMPACTS.indexOf(barrier.impact)
const checked = audits.flatMap(audit => audit.barriers).sort((a, b) => rank(a) - rank(b))
// A shared component is fixed once, however many screens show its fault.
const groups = new Map()
for (const { component, criterion, ...instance } of checked.filter(barrier => barrier.check !== 'refuted')) {
  const key = `${criterion} ${component.toLowerCase()}`
  if (!groups.has(key)) groups.set(key, { component, criterion, impact: instance.impact, instances: [] })
  groups.get(key).instances.push(instance)
}
const refuted = checked.filter(barrier => barrier.check === 'refuted')
const coverage = audits.map(({ screen, untested }) => ({ screen, untested }))
const status = statusOf(audits.length, leftOut.length)
// Sampled screens and criteria can show barriers, but never conformance.
const verdict = status !== 'ok' ? null : groups.size ? 'barriers-found' : 'none-found-in-sample'
return { status, failures, verdict, barriers: [...groups.values()], refuted, coverage, leftOut }
