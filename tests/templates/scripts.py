"""Templates for tests."""

from terminal import write

from intentnet.templates.library import BUILT_IN

BUILT_IN_FILES = sorted(BUILT_IN.glob("*/*.js"))

# As the dsh-workflow-templates package writes them: no schema, and a default that nothing applies.
IN_THE_ORIGINAL_STYLE = """/** A sweep. */
const META = {
  name: "sweep",
  description: 'Sweeps ' + `the \\u4f9d\\u8d56`, // joined
  tags: ['security'],
  args: { manifest: { type: 'string', required: true, description: 'A path' },
          depth: { type: 'number', default: 2, description: 'How deep' } },
  phases: [{ title: 'Scan' }],
};
const REQUIRED_REASON = 'It is large.';
phase(META.phases[0].title);
const scans = await parallel(['a', 'b'].map(each => () => agent(`Scan ${each} in ${args.manifest}`)));
const found = scans.filter(Boolean).flatMap(scan => scan.findings || []);
return { ok: true, found: found.length, by: META.name, why: REQUIRED_REASON, depth: args.depth };
"""


def template(script, name="t", args="{}", tags="[]", description="A test"):
    """The script starts on line 3."""
    meta = (
        f"name: '{name}', description: '{description}', tags: {tags}, args: {args}, phases: [{{title: 'P'}}]"
    )
    return f"const META = {{ {meta} }}\nconst REQUIRED_REASON = 'why'\n{script}\n"


def written(script, **meta):
    return str(write("t.js", template(script, **meta)))


def _with_property(schema):
    return f"return await agent('x', {{schema: {{type: 'object', properties: {{a: {schema}}}}}}})"


# A script, and the error that it gets. None stands for one that DSH runs.
CORPUS = [
    ("return 1", None),
    ("return\xa0[1].map(n\xa0=>\xa0n)", None),
    ("const a = {b: [1]}; a.c ??= 10n ** 2n; return `${a?.b.at(-1)} ${/(?<x>a)/v.test('a')}` // end", None),
    ("// import x from 'y'\nconst s = 'require(\"fs\"); export fetch()'; return s", None),
    (
        "if (args.never) await fetch('x'); try { sleep(1) } catch {} args.no?.(nope()); return typeof URL",
        None,
    ),
    ("if (args.never) await agent('x', {effort: 'high'}); agent('x', {effort: 'high'}); return 1", None),
    ("if (!args.never) return 0; await agent('x', {effort: 'high'}); return 1", None),
    ("return await parallel([() => nope(), ...[].map(x => () => agent('x', {effort: 1}))])", None),
    ("const fetch = x => x; { const phase = x => x; phase(1) } made = 1; return fetch(made)", None),
    ("console.log(new Intl.NumberFormat().format(1)); log(''); phase('Other'); return args.x ?? 0", None),
    ("const o = {effort: 1}; delete o.effort; return (await agent('Say a word', o)).findings ?? 0", None),
    (_with_property("{oneOf: [{type: 'null'}, {type: 'integer', enum: [1], const: 1}], title: 't'}"), None),
    ("class A { static #a = 1; static { A.b = /(?i:a)/.test('A') } } return A.b", None),
    ("{ using a = null } return new Set([1]).union(new Set([2])).size", None),
    ("const a = ; return 1", "E-SYNTAX"),
    ("let a; let a; return 1", "E-SYNTAX"),
    ("function f() { await 1 } return 1", "E-SYNTAX"),
    ("return /(/.test('')", "E-SYNTAX"),
    ("const a: number = 1; return a", "E-SYNTAX"),
    ("import fs from 'fs'; return 1", "E-MODULE"),
    ("export const a = 1; return 1", "E-MODULE"),
    ("return require('fs')", "E-MODULE"),
    ("await paralel([]); return 1", "E-UNKNOWN-HOOK"),
    ("return setTimeout(() => 1)", "E-UNKNOWN-HOOK"),
    ("return process.env.HOME", "E-UNKNOWN-NAME"),
    ("return await agent('x', {effort: 'high'})", "E-AGENT-OPTION"),
    ("const all = [1]; return await parallel(all.map(x => () => agent('x', {label: 1})))", "E-AGENT-OPTION"),
    ("return await pipeline([1], async x => { return agent('x', {isolation: 'a'}) })", "E-AGENT-OPTION"),
    ("return await agent('')", "E-HOOK-ARGUMENT"),
    ("log({a: 1}); return 1", "E-HOOK-ARGUMENT"),
    ("return await pipeline([1])", "E-HOOK-ARGUMENT"),
    ("return await parallel([agent('x')])", "E-HOOK-ARGUMENT"),
    ("const schema = {type: 'array'}; return await agent('x', {schema})", "E-SCHEMA"),
    ("return await agent('x', {schema: {type: 'object', required: ['a']}})", "E-SCHEMA"),
    (_with_property("{type: 'number', minimum: 0}"), "E-SCHEMA"),
    (_with_property("{type: ['string', 'null']}"), "E-SCHEMA"),
    (_with_property("{enum: ['a']}"), "E-SCHEMA"),
    (_with_property("{oneOf: [{type: 'null'}]}"), "E-SCHEMA"),
]
