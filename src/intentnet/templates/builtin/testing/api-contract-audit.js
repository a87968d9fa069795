const META = {
  name: 'api-contract-audit',
  description: 'Compare an API specification with its implementation in both directions and verify each mismatch.',
  tags: ['api', 'contract', 'openapi', 'graphql', 'grpc', 'drift', 'audit', '接口', '契约', '接口文档', '一致性'],
  args: {
    specPath: { type: 'string', required: true, description: 'Path of the OpenAPI, GraphQL or protobuf specification' },
    repoPath: { type: 'string', default: '.', description: 'Path of the code that implements it' },
    maxItems: { type: 'integer', default: 12, description: 'Most resources to compare' },
    maxChecks: { type: 'integer', default: 30, description: 'Most mismatches to verify, breaking ones first' },
    language: { type: 'string', default: 'English', description: 'Language of the findings and reports' },
  },
  phases: [
    { title: 'Index', detail: 'Group the specified operations by resource' },
    { title: 'Compare', detail: 'Follow each operation into its handler, and look for unspecified routes' },
    { title: 'Verify', detail: 'Try to refute each mismatch' },
  ],
}
const REQUIRED_REASON = 'Each resource is followed through routes, middleware and serialisers in its own context.'
'use helpers'

phase('Index')
const api = { specification: args.specPath, repository: args.repoPath }
const index = await ask('index',
  'Parse the specification and resolve its references. Group all operations by resource, those that write or need ' +
  'authorisation first. Note the conventions that apply to all: base path, authentication, errors, paging.',
  api, { conventions: texts, resources: listOf({ name: text, operations: texts }) })
if (!index) return { status: 'failed', failures }
if (!index.resources.length) return { status: 'empty', failures, index }

phase('Compare')
const leftOut = index.resources.slice(limit)
const mismatches = listOf({
  operation: text, kind: choice('request', 'response', 'status code', 'authorisation', 'unimplemented', 'unspecified'),
  specified: text, specLocation: text, implemented: text, codeLocation: text, breaksClients: flag, fixIn: choice('code', 'specification'),
})
const [compared, extra] = await parallel([
  () => withAnswers(index.resources.slice(0, limit), resource => ask(`compare: ${resource.name}`,
    'Follow each operation from route to response. Compare names, types, required and nullable fields, enums, defaults, ' +
    'status codes, error bodies and authorisation. Set breaksClients if a client generated from the specification would ' +
    'fail. Call no deployed service. If the repository holds no implementation of this API, you are blocked.',
    { ...api, conventions: index.conventions, resource }, { mismatches })),
  () => ask('unspecified routes',
    'Start from the code: list every route that the server registers and report those that the specification lacks, ' +
    'including debug and administration routes. Call no deployed service.', api, { mismatches }),
])
const claims = [...compared, ...(extra ? [extra] : [])].flatMap(part => part.mismatches).sort((a, b) => b.breaksClients - a.breaksClients)

phase('Verify')
const { findings, refuted, unchecked } = await verify(claims,
  'Open both locations. See whether middleware, a serialiser, a gateway or an inherited schema already reconciles them.', api)

const status = statusOf(compared.length + (extra ? 1 : 0), leftOut.length + unchecked)
const breaking = findings.filter(finding => finding.breaksClients).length
const verdict = breaking ? 'breaks clients' : findings.length ? 'drifted' : 'conforms'
return {
  status, failures, verdict: status === 'ok' ? verdict : null, leftOut, unchecked,
  counts: { operationsCompared: compared.flatMap(resource => resource.operations).length, mismatches: findings.length, breaking },
  findings, refuted,
}
