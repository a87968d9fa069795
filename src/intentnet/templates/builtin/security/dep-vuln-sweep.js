const META = {
  name: 'dep-vuln-sweep',
  description: 'Look up the resolved dependencies of a project in advisory databases, verify each match and rank it by reachability.',
  tags: ['security', 'dependencies', 'vulnerability', 'cve', 'audit', 'supply chain', '安全', '依赖', '漏洞', '供应链'],
  args: {
    manifest: { type: 'string', required: true, description: 'Path of the manifest or lock file, such as package.json or pyproject.toml' },
    maxItems: { type: 'integer', default: 8, description: 'Most dependency sets (lock files or workspaces) to scan' },
    maxChecks: { type: 'integer', default: 40, description: 'Most advisories to verify, gravest first' },
    language: { type: 'string', default: 'English', description: 'Language of the findings and reports' },
  },
  phases: [
    { title: 'Inventory', detail: 'Find the lock files and their ecosystems' },
    { title: 'Scan', detail: 'Match resolved versions against advisories and trace their use' },
    { title: 'Verify', detail: 'Check each advisory and its affected range at the source' },
  ],
}
const REQUIRED_REASON = 'Every lock file and every advisory takes its own look-ups, which together exceed one context.'
'use helpers'

phase('Inventory')
const inventory = await ask('inventory',
  'List the dependency sets that this manifest governs: one for each lock file, or for each workspace that has none. ' +
  'Put what ships to production first. Say whether exact versions are locked. Omit sets without dependencies.',
  { manifest: args.manifest }, { sets: listOf({ path: text, ecosystem: text, locked: flag }) })
if (!inventory) return { status: 'failed', failures }
if (!inventory.sets.length) return { status: 'empty', failures }

phase('Scan')
const leftOut = inventory.sets.slice(limit)
const SEVERITIES = ['critical', 'high', 'unrated', 'medium', 'low']
const scans = await withAnswers(inventory.sets.slice(0, limit), set => ask(`scan: ${set.path}`,
  'Match all direct and transitive versions of this set against a current advisory database, with an available scanner ' +
  '(osv-scanner, npm audit, pip-audit, cargo audit, govulncheck) or the OSV API. Your memory is no database: if none ' +
  'answers, you are blocked. Run no fix command or install script. For each match, search the project for calls that ' +
  'reach the vulnerable code. Leave fixedIn empty when no release has a fix.',
  set, {
    command: text, packagesScanned: integer,
    advisories: listOf({
      id: text, url: text, package: text, version: text, severity: choice(...SEVERITIES), fixedIn: text,
      pulledInBy: text, reach: choice('reachable', 'unknown', 'unreachable', 'development only'), evidence: text,
    }),
  }))
// One advisory often matches in several lock files; it is verified once.
const distinct = new Map()
for (const scan of scans) {
  for (const { reach, evidence, pulledInBy, ...advisory } of scan.advisories) {
    const key = JSON.stringify([advisory.id, advisory.package, advisory.version])
    if (!distinct.has(key)) distinct.set(key, { ...advisory, uses: [] })
    distinct.get(key).uses.push({ path: scan.path, reach, evidence, pulledInBy })
  }
}
const claims = [...distinct.values()].sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity))

phase('Verify')
const { findings, refuted, unchecked } = await verify(claims,
  'Open the advisory and the lock file. Refute it only if it is withdrawn, concerns another package, or the version is ' +
  'outside the affected range. Unreachable code does not refute it.', { manifest: args.manifest })

const exposed = finding => finding.uses.some(use => use.reach === 'reachable' || use.reach === 'unknown')
const urgent = finding => exposed(finding) && !['medium', 'low'].includes(finding.severity)
const status = statusOf(scans.length, leftOut.length + unchecked)
const verdict = findings.length ? 'vulnerable' : scans.every(scan => scan.locked && scan.packagesScanned > 0) ? 'clean' : 'inconclusive'
return {
  status, failures, verdict: status === 'ok' ? verdict : null, leftOut, unchecked,
  counts: Object.fromEntries(SEVERITIES.map(level => [level, findings.filter(f => f.severity === level).length])),
  findings: findings.map(f => ({ ...f, priority: urgent(f) ? 'now' : exposed(f) ? 'next release' : 'routine' })),
  refuted, scanned: scans.map(({ advisories, ...scan }) => scan),
}
