const META = {
  name: 'docker-audit',
  description: 'Audit Dockerfiles and Compose files for leaked secrets, excess privilege, unpinned inputs and waste.',
  tags: ['docker', 'dockerfile', 'compose', 'container', 'image', 'hardening', '容器', '镜像', '安全审计'],
  args: {
    repoPath: { type: 'string', required: true, description: 'Repository that holds the container files' },
    maxItems: { type: 'integer', default: 10, description: 'Most files to audit' },
    language: { type: 'string', default: 'English', description: 'Language of the findings and reports' },
  },
  phases: [
    { title: 'Inventory', detail: 'Find the container files and how each is used' },
    { title: 'Audit', detail: 'Apply the checklist for each kind of file and check the findings' },
  ],
}
const REQUIRED_REASON = 'Each file gets its own audit, and a second agent checks it against the deployed configuration.'

const RULES = 'Change nothing; build and start no container. Cite file and line. Never repeat the value of a secret.'
'use helpers'

const CHECKLISTS = {
  dockerfile: `Follow the stages to the final image. Check: secrets in ARG, ENV or any layer, even if deleted later;
what COPY takes in given .dockerignore; the effective USER; base images without a digest or past end of life;
downloads without a checksum; build tools and package caches left in; sources copied before dependencies are
installed; a shell-form entry point that swallows signals; health checks.`,
  compose: `Merge the override files first. Check: privileged, cap_add and disabled security profiles; host network
or PID namespace; mounts of the Docker socket or host folders; ports published on all interfaces; inline secrets and
default passwords; mutable image tags; a writable root file system; memory and process limits; health checks; data
kept outside volumes.`,
}
const SEVERITIES = ['critical', 'high', 'medium', 'low']
const { repoPath } = args

phase('Inventory')
const found = await ask('inventory', `List every Dockerfile, Containerfile and Compose file, production first. Tell
from CI and deployment files how each is used, and name the files that override it.`, { repoPath }, {
  files: listOf({
    path: text, kind: choice('dockerfile', 'compose'), use: choice('production', 'development', 'unknown'),
    overrides: texts,
  }),
})
if (!found?.files.length) return { status: found ? 'empty' : 'failed', failures, ...found }
const leftOut = found.files.slice(limit)

phase('Audit')
const finding = record({
  severity: choice(...SEVERITIES), area: choice('secrets', 'privilege', 'supply-chain', 'exposure', 'size', 'runtime'),
  line: integer, problem: text, evidence: text, replacement: text,
})
const audits = await each(found.files.slice(0, limit), async file => {
  const audit = await ask(`audit ${file.path}`, `Audit this file. ${CHECKLISTS[file.kind]}
Rate by harm in its actual use, and give replacement lines. Name a CVE only from a scanner's output.`,
    { repoPath, file }, { findings: list(finding) })
  if (!audit) return null
  const checked = await check(`check ${file.path}`, `Try to refute these container findings: does a later
instruction, a discarded stage, the base image or the deployment already remove the problem?`,
    { repoPath, file }, audit.findings)
  return { path: file.path, findings: checked.map(finding => ({ ...finding, path: file.path, use: file.use })) }
})
const rank = finding => SEVERITIES.indexOf(finding.severity)
const checked = audits.flatMap(audit => audit.findings).sort((a, b) => rank(a) - rank(b))
const { findings, refuted } = sift(checked)
const counts = Object.fromEntries(SEVERITIES.map(level => [level, findings.filter(f => f.severity === level).length]))
const blocking = findings.some(f => f.severity === 'critical' || (f.severity === 'high' && f.use !== 'development'))
const status = statusOf(audits.length, leftOut.length)
const verdict = status !== 'ok' ? null : blocking ? 'fix-before-shipping' : findings.length ? 'improve' : 'clean'
return { status, failures, verdict, counts, findings, refuted, audited: audits.map(audit => audit.path), leftOut }
