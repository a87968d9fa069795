const META = {
  name: 'doc-bilingual-review',
  description: 'Align a document with its translation, review each section for meaning and terminology, and verify the serious errors.',
  tags: ['documentation', 'translation', 'bilingual', 'terminology', 'proofreading', 'i18n', '文档', '双语', '翻译', '术语', '校对'],
  args: {
    docPath: { type: 'string', required: true, description: 'A bilingual document, a folder, or one side of a translated pair' },
    maxItems: { type: 'integer', default: 15, description: 'Most section pairs to review' },
    maxChecks: { type: 'integer', default: 30, description: 'Most critical and major errors to verify' },
    language: { type: 'string', default: 'English', description: 'Language of the findings and reports' },
  },
  phases: [
    { title: 'Align', detail: 'Pair the sections and fix a glossary' },
    { title: 'Review', detail: 'Compare each pair sentence by sentence' },
    { title: 'Verify', detail: 'Have a second reader judge the serious errors' },
  ],
}
const REQUIRED_REASON = 'Close comparison needs short passages, so sections are reviewed separately against one glossary.'
'use helpers'

phase('Align')
const alignment = await ask('align',
  'Find both language versions: in this file, or in a sibling file or locale folder. If only one exists, you are blocked. ' +
  'Decide which is the original. Pair the sections by meaning, giving file and line range for each side, and list apart ' +
  'those that only one side has. Draw up a glossary of recurring terms, following the project glossary if there is one.',
  { document: args.docPath }, {
    languages: text, pairs: listOf({ heading: text, original: text, translation: text }),
    unpaired: listOf({ heading: text, location: text, missingFrom: text }), glossary: listOf({ term: text, rendering: text }),
  })
if (!alignment) return { status: 'failed', failures }
const { languages, pairs, unpaired, glossary } = alignment
if (!pairs.length && !unpaired.length) return { status: 'empty', failures }

phase('Review')
const leftOut = pairs.slice(limit)
const reviews = await withAnswers(pairs.slice(0, limit), pair => ask(`review: ${pair.heading}`,
  'Compare the two passages sentence by sentence. Numbers, units, negations, must and may, commands, placeholders and links ' +
  'have to agree. A critical error makes a reader do the wrong thing, a major one changes the meaning, a minor one only ' +
  'reads badly. Free but faithful wording is no error. Keep quotations and corrections in the language of their passage.',
  { document: args.docPath, languages, glossary, pair }, {
    errors: listOf({
      severity: choice('critical', 'major', 'minor'), kind: choice('mistranslation', 'omission', 'addition', 'terminology', 'fluency', 'markup'),
      location: text, originalQuote: text, translatedQuote: text, correction: text,
    }),
  }))
const errors = reviews.flatMap(review => review.errors.map(error => ({ ...error, section: review.heading })))
const graded = severity => errors.filter(error => error.severity === severity)

phase('Verify')
const { findings, refuted, unchecked } = await verify([...graded('critical'), ...graded('major')],
  'Check that the quotations are in the files. Translate the passage back yourself, with its neighbours, and compare the meaning.',
  { document: args.docPath, languages, glossary })

const minor = graded('minor').map(error => ({ ...error, check: 'unverified' }))
const status = statusOf(pairs.length ? reviews.length : unpaired.length, leftOut.length + unchecked)
const verdict = findings.length || unpaired.length ? 'revise' : minor.length ? 'ready after polishing' : 'ready'
return {
  status, failures, verdict: status === 'ok' ? verdict : null, leftOut, unchecked, languages,
  counts: { sections: reviews.length, serious: findings.length, minor: minor.length, unpaired: unpaired.length },
  findings, unpaired, minor, refuted, glossary,
}
