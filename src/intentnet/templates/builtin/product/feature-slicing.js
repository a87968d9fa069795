const META = {
  name: 'feature-slicing',
  description: 'Cut a feature into vertical slices with acceptance criteria, challenge each slice, and order them by their dependencies.',
  tags: ['feature', 'user stories', 'slicing', 'backlog', 'mvp', 'planning', '需求拆分', '用户故事', '验收标准', '迭代'],
  args: {
    feature: { type: 'string', required: true, description: 'The feature in words, or the path or URL of its description' },
    maxDays: { type: 'number', default: 3, description: 'Largest acceptable slice, in working days' },
    maxItems: { type: 'integer', default: 10, description: 'Most slices to detail' },
    language: { type: 'string', default: 'English', description: 'Language of the findings and reports' },
  },
  phases: [
    { title: 'Slice', detail: 'List the requirements and cut from the thinnest working path outward' },
    { title: 'Detail', detail: 'Write acceptance criteria and estimates' },
    { title: 'Challenge', detail: 'Test each slice for value, independence and testability' },
  ],
}
const REQUIRED_REASON = 'Slices are detailed separately against the code, and judged by an agent that did not cut them.'
'use helpers'

phase('Slice')
const outline = await ask('slice',
  'Read the feature and any code it concerns. Give each requirement a short id. Cut the feature into slices that a user ' +
  'can each see working: first the thinnest path from end to end, then by rule, data variant or role, never by technical ' +
  'layer. Give each slice a unique id, the requirement ids it covers and the slice ids it needs. Put what the description ' +
  'leaves open under questions instead of deciding it.',
  { feature: args.feature, maxDays: args.maxDays }, {
    requirements: listOf({ id: text, requirement: text }), questions: texts,
    slices: listOf({ id: text, story: text, covers: texts, needs: texts }),
  })
if (!outline) return { status: 'failed', failures }
if (!outline.slices.length) return { status: 'empty', failures, outline }

phase('Detail')
const leftOut = outline.slices.slice(limit)
const detailed = await withAnswers(outline.slices.slice(0, limit), slice => ask(`detail: ${slice.id}`,
  'Write acceptance criteria for this slice with concrete values, at least one for a failure. Name the code it touches, ' +
  'what it leaves to other slices, and how it ships alone. Estimate working days, with tests, and give the basis.',
  { feature: args.feature, outline, slice },
  { criteria: listOf({ given: text, when: text, outcome: text }), touches: texts, excludes: texts, rollout: text, days: { type: 'number' }, basis: text }))

phase('Challenge')
const slices = await parallel(detailed.map(slice => async () => {
  const review = await ask(`challenge: ${slice.id}`,
    'If only this slice and those it needs shipped, would a user gain something? Can each criterion fail in a test, and do ' +
    'they prove the requirements it covers? Does it rely on a slice it does not name? List only real objections.',
    { feature: args.feature, outline, slice }, { objections: listOf({ objection: text, remedy: text }) })
  return { ...slice, oversized: slice.days > args.maxDays, reviewed: review !== null, objections: review ? review.objections : [] }
}))

// A wave holds the slices whose needs earlier waves meet; what remains has a cycle or an unknown need.
const waves = []
let waiting = outline.slices
while (waiting.length) {
  const placed = waves.flat()
  const free = waiting.filter(slice => slice.needs.every(id => placed.includes(id)))
  if (!free.length) break
  waves.push(free.map(slice => slice.id))
  waiting = waiting.filter(slice => !free.includes(slice))
}
const uncovered = outline.requirements.filter(({ id }) => !outline.slices.some(slice => slice.covers.includes(id)))
const flawed = waiting.length || uncovered.length || slices.some(slice => slice.oversized || slice.objections.length || !slice.criteria.length)
const status = statusOf(slices.length, leftOut.length)
const verdict = flawed ? 'needs rework' : outline.questions.length ? 'needs answers' : 'ready'
return {
  status, failures, verdict: status === 'ok' ? verdict : null, leftOut, waves, unordered: waiting.map(slice => slice.id), uncovered,
  daysOfDetailedSlices: slices.reduce((sum, slice) => sum + slice.days, 0),
  questions: outline.questions, requirements: outline.requirements, slices,
}
