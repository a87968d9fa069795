const META = {
  name: 'threat-model',
  description: 'Map the data flows that cross trust boundaries, apply STRIDE to each and rank the threats left open.',
  tags: ['threat model', 'stride', 'attack surface', 'architecture', 'risk', '威胁建模', '攻击面', '安全设计', '风险'],
  args: {
    system: { type: 'string', required: true, description: 'Repository or design document of the system' },
    maxItems: { type: 'integer', default: 8, description: 'Most data flows to analyse' },
    language: { type: 'string', default: 'English', description: 'Language of the findings and reports' },
  },
  phases: [
    { title: 'Model', detail: 'Find the assets, actors and boundary crossings' },
    { title: 'Threats', detail: 'Apply STRIDE to each flow, then look for existing controls' },
  ],
}
const REQUIRED_REASON = 'Each flow is analysed on its own, and a second agent looks for the controls that protect it.'

const RULES = 'Only read: change nothing and probe no running system. Cite file and line. Never repeat a secret.'
'use helpers'

const STRIDE = ['spoofing', 'tampering', 'repudiation', 'disclosure', 'denialOfService', 'privilegeElevation']
const LEVELS = ['low', 'medium', 'high']
const { system } = args

phase('Model')
const model = await ask('model the system', `Describe the assets worth protecting, the actors and their access, and
your assumptions about deployment. List the data flows that cross a trust boundary, most exposed first. Include
admin paths, webhooks, queues, uploads, third parties and the build pipeline.`, { system }, {
  assets: texts, actors: texts, assumptions: texts,
  flows: listOf({ name: text, from: text, to: text, data: text, boundary: text, evidence: text }),
})
if (!model?.flows.length) return { status: model ? 'empty' : 'failed', failures, ...model }
const { assets, actors, assumptions } = model
const leftOut = model.flows.slice(limit)

phase('Threats')
const threat = record({
  actor: text, scenario: text, asset: text, evidence: text, likelihood: choice(...LEVELS), impact: choice(...LEVELS),
  mitigation: text, testOfMitigation: text,
})
// Every category is a required field, so none can be passed over in silence.
const categories = Object.fromEntries(STRIDE.map(name => [name, record({ reasoning: text, threats: list(threat) })]))
const analyses = await each(model.flows.slice(0, limit), async flow => {
  const subject = { system, flow, assets, actors, assumptions }
  const analysis = await ask(`analyse ${flow.name}`, `Apply each STRIDE category to this flow. A threat names who does
what to which asset in this design; give no generic advice. Where a category has none, say why. Likelihood follows
the access needed, and impact the asset's worth.`, subject, categories)
  if (!analysis) return null
  const raised = STRIDE.flatMap(category =>
    analysis[category].threats.map(threat => ({ ...threat, category, flow: flow.name })))
  const threats = await check(`check ${flow.name}`, `Look for controls against these threats in code, middleware and
infrastructure. Refute one only if you can cite a control enforced on this path, or show that the path does not
exist. Confirm it if the path is open.`, subject, raised)
  const ruledOut = STRIDE.filter(category => !analysis[category].threats.length)
    .map(category => ({ flow: flow.name, category, reasoning: analysis[category].reasoning }))
  return { threats, ruledOut }
})
const weight = level => LEVELS.indexOf(level) + 1
const checked = analyses.flatMap(analysis => analysis.threats)
  .map(threat => ({ ...threat, risk: weight(threat.likelihood) * weight(threat.impact) }))
  .sort((a, b) => b.risk - a.risk)
const { findings, refuted } = sift(checked)
const counts = Object.fromEntries(STRIDE.map(name => [name, findings.filter(f => f.category === name).length]))
const ruledOut = analyses.flatMap(analysis => analysis.ruledOut)
const status = statusOf(analyses.length, leftOut.length)
return { status, failures, counts, threats: findings, refuted, ruledOut, model, leftOut }
