const META = {
  name: 'legacy-assess',
  description: 'Assess a legacy code base by its hotspots, verify the risks found, and propose what to keep, refactor, replace or retire.',
  tags: ['legacy', 'technical debt', 'modernisation', 'hotspots', 'architecture', '遗留系统', '技术债', '评估', '架构'],
  args: {
    repoPath: { type: 'string', required: true, description: 'Path of the repository' },
    maxItems: { type: 'integer', default: 10, description: 'Most components to assess' },
    maxChecks: { type: 'integer', default: 30, description: 'Most risks to verify, hottest component first' },
    language: { type: 'string', default: 'English', description: 'Language of the findings and reports' },
  },
  phases: [
    { title: 'Survey', detail: 'Split the system into components and measure size and churn' },
    { title: 'Assess', detail: 'Read the components where change and size meet' },
    { title: 'Verify', detail: 'Try to refute each risk' },
    { title: 'Roadmap', detail: 'Order the work' },
  ],
}
const REQUIRED_REASON = 'A legacy system does not fit one context, so its components are read separately and compared by the same measures.'
'use helpers'

phase('Survey')
const survey = await ask('survey',
  'Split this repository into components, without vendored or generated code. Measure the source lines of each, and its ' +
  'commits and authors in the last twelve months (0 where there is no history). Give the commands you used.',
  { repository: args.repoPath },
  { stack: text, commands: texts, components: listOf({ path: text, purpose: text, lines: integer, commits: integer, authors: integer }) })
if (!survey) return { status: 'failed', failures }
if (!survey.components.length) return { status: 'empty', failures, survey }

phase('Assess')
// Debt costs most where large code changes often.
const ranked = survey.components.map(part => ({ ...part, heat: (part.commits + 1) * part.lines })).sort((a, b) => b.heat - a.heat)
const leftOut = ranked.slice(limit).map(part => part.path)
const assessed = await withAnswers(ranked.slice(0, limit), component => ask(`assess: ${component.path}`,
  'Read this component, its callers and its tests. Find what makes change dangerous: unsupported platforms, shared state, ' +
  'cycles, duplicated rules, knowledge held by one author. Age alone is no risk. Name the seams where it could be tested ' +
  'or swapped, and choose a treatment; retire needs evidence that nothing uses it.',
  { repository: args.repoPath, stack: survey.stack, component }, {
    safetyNet: choice('none', 'thin', 'sound'), seams: texts, treatment: choice('keep', 'refactor', 'replace', 'retire'),
    rationale: text, risks: listOf({ risk: text, consequence: text, evidence: text }),
  }))

phase('Verify')
const { findings, refuted, unchecked } = await verify(
  assessed.flatMap(part => part.risks.map(risk => ({ ...risk, component: part.path }))),
  'Read the cited code. Is it still in use, and can the consequence follow?', { repository: args.repoPath })
const components = assessed.map(({ risks, ...part }) => ({ ...part, needsTestsFirst: part.treatment !== 'keep' && part.safetyNet !== 'sound' }))

phase('Roadmap')
const roadmap = components.length ? await ask('roadmap',
  'Order the treatments into steps that each leave the system shippable. Put characterisation tests first where ' +
  'needsTestsFirst is set, and replace piece by piece behind a seam. Drop a treatment that rests only on refuted risks.',
  { components, findings, refuted, notAssessed: leftOut }, { steps: listOf({ component: text, action: text, doneWhen: text }) }) : null
return {
  status: statusOf(assessed.length, leftOut.length + unchecked), failures, leftOut, unchecked, stack: survey.stack,
  measuredWith: survey.commands, components, findings, refuted, roadmap,
}
