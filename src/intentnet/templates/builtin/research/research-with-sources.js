const META = {
  name: 'research-with-sources',
  description: 'Research a question from several angles, check each claim against its source and answer with citations.',
  tags: ['research', 'sources', 'citations', 'fact check', 'literature', '调研', '研究', '引用', '事实核查'],
  args: {
    question: { type: 'string', required: true, description: 'The question, with any limits of time or scope' },
    maxItems: { type: 'integer', default: 6, description: 'Most subquestions to research' },
    language: { type: 'string', default: 'English', description: 'Language of the findings and reports' },
  },
  phases: [
    { title: 'Frame', detail: 'Split the question' },
    { title: 'Research', detail: 'Gather quoted claims and reopen their sources' },
    { title: 'Answer', detail: 'Write from confirmed claims and check the citation numbers' },
  ],
}
const REQUIRED_REASON = 'Subquestions are researched apart, and every source is reopened by a second agent.'

const RULES = 'Change nothing. Cite only sources that were opened, never memory. Keep quotations in their own language.'
'use helpers'

const { question } = args

phase('Frame')
const frame = await ask('frame', `Split this question into about ${limit} or fewer subquestions that do not
overlap, most decisive first. Make one a search for evidence against the likeliest answer.`,
  { question }, { subquestions: listOf({ topic: text, whereToLook: text }) })
if (!frame?.subquestions.length) return { status: frame ? 'empty' : 'failed', failures, ...frame }
const leftOut = frame.subquestions.slice(limit)

phase('Research')
const claim = record({ claim: text, url: text, quotation: text, published: text, kind: choice('primary', 'secondary') })
const studies = await each(frame.subquestions.slice(0, limit), async subquestion => {
  const study = await ask(`research ${subquestion.topic}`, `Research this subquestion. Trace reports back to primary
sources. Give up to eight single-fact claims, each with its URL or path, the exact supporting words and the date
("unknown" if absent). Include sources that disagree, and list what you could not find.`,
    { question, subquestion }, { claims: list(claim), gaps: texts })
  if (!study) return null
  const claims = await check(`check ${subquestion.topic}`, `Open each source. Confirm a claim only if the quotation is
there and, in context, supports its figures and scope. A source that will not open leaves it unverified.`,
    subquestion, study.claims)
  return { topic: subquestion.topic, claims, gaps: study.gaps }
})
const checked = studies.flatMap(study => study.claims).map((claim, index) => ({ ...claim, number: index + 1 }))
const { findings, refuted } = sift(checked)
const confirmed = findings.filter(claim => claim.check === 'confirmed')
const gaps = studies.flatMap(study => study.gaps)
const unanswered = frame.subquestions.map(({ topic }) => topic).filter(topic =>
  !studies.some(study => study.topic === topic && study.claims.some(claim => claim.check === 'confirmed')))

phase('Answer')
const draft = !confirmed.length ? null : await ask('answer', `Answer the question from these claims alone, conclusion
first. Each statement cites the numbers of the claims that it rests on. Set out disagreements rather than averaging
them, and say what remains unknown.`, { question, claims: confirmed, gaps, unanswered },
  { statements: listOf({ statement: text, cites: list(integer) }), caveats: texts })
const byNumber = new Map(confirmed.map(claim => [claim.number, claim]))
const supported = ({ cites }) => cites.length > 0 && cites.every(number => byNumber.has(number))
const statements = draft?.statements ?? []
const answer = statements.filter(supported)
  .map(statement => ({ ...statement, sources: [...new Set(statement.cites.map(n => byNumber.get(n).url))] }))
const unsupported = statements.filter(statement => !supported(statement))
const status = statusOf(studies.length, leftOut.length)
return {
  status: status === 'ok' && !checked.length ? 'empty' : status,
  failures, answer, unsupported, caveats: draft?.caveats ?? [], unanswered, gaps, claims: findings, refuted, leftOut,
}
