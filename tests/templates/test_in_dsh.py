"""What `wf_template_run` hands over, in the real `workflow` tool."""

import json
import re

import pytest
from harness import Call, Harness
from templates.scripts import BUILT_IN_FILES, CORPUS, IN_THE_ORIGINAL_STYLE
from terminal import write

from intentnet import SyncNetwork
from intentnet.templates.checking import check
from intentnet.templates.dry_run import stand_in_args
from intentnet.templates.rehearsal import rehearse
from intentnet.templates.stand_ins import Scenario
from intentnet.templates.template import read_source

# DSH's sandbox hides /tmp, where its own runtime may be installed. The scripted agents call no tool.
NO_SANDBOX = {"DSH_PERMISSION_MODE": "danger-full-access"}
ONE_ITEM = Scenario("lists have one item", items=1)


@pytest.fixture(scope="module")
def dsh(tmp_path_factory):
    with Harness(tmp_path_factory.mktemp("dsh"), env=NO_SANDBOX) as harness:
        yield harness


def workflow(handed):
    return Call("workflow", **{key: handed[key] for key in ("meta", "script", "args")})


def returned(result):
    assert not result.is_error, result.text
    return json.loads(result.text[result.text.index("{") :])


def test_every_built_in_template_completes_with_what_its_agents_found(dsh, workspace):
    """Each workflow takes a process, so the first goes as it is handed over and the rest together."""
    rehearsals, session = {}, dsh.session(workspace)
    for file in BUILT_IN_FILES:
        source = read_source(file)
        args = stand_in_args(check(source)[0], {})
        rehearsals[file.stem] = args, (rehearsal := rehearse(source.text, args, ONE_ITEM))
        for number, call in enumerate(rehearsal.agents, 1):
            dsh.model.on(call.prompt, Call("structured_output", **ONE_ITEM.answer(number, call.schema)))
    with SyncNetwork({}) as network:
        first, *rest = (network.run_template(name, args=args) for name, (args, _) in rehearsals.items())
    assert session.call("wf_template_run", name=first["meta"]["name"], args=first["args"]).json == first

    scripts = [f"await (async args => {{\n{each['script']}\n}})({json.dumps(each['args'])})" for each in rest]
    together = first | {"script": f"return {{results: JSON.stringify([{', '.join(scripts)}])}}"}
    alone, others = (returned(*session.turn(workflow(each))) for each in (first, together))
    results = [alone, *json.loads(others["results"])]
    for (name, (_, rehearsal)), result in zip(rehearsals.items(), results, strict=True):
        assert (result, result["failures"]) == (rehearsal.result, []), name
        heard = {int(number) for number in re.findall(r"<\w+ (\d+)[.\d]*>", json.dumps(result))}
        assert len(heard - {1}) >= max(1, len(rehearsal.agents) // 2), name


def test_dsh_gives_each_script_of_the_corpus_the_verdict_that_we_do(dsh, workspace):
    """`test_only_what_is_sure_to_fail_is_an_error` holds the validator to the same verdicts."""
    meta = {"name": "t", "description": "A test"}
    dsh.model.on("Say a word")
    calls = [Call("workflow", meta=meta, script=script, args={}) for script, _ in CORPUS]
    results = dsh.session(workspace).turn(calls)
    verdicts = {script: result.is_error for (script, _), result in zip(CORPUS, results, strict=True)}
    assert verdicts == {script: bool(error) for script, error in CORPUS}


def test_a_template_of_the_original_that_refers_to_its_meta_runs(dsh, workspace):
    with SyncNetwork({}) as network:
        handed = network.run_template(str(write("sweep.js", IN_THE_ORIGINAL_STYLE)), args={"manifest": "m"})
    assert handed["meta"]["description"] == "Sweeps the 依赖"
    result = returned(*dsh.session(workspace).turn(workflow(handed)))
    assert result == {"ok": True, "found": 0, "by": "sweep", "why": "It is large.", "depth": 2}
