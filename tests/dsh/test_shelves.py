"""Templates and GraphGPT workflows in DSH, which never come from where the session's model can write."""

import json

from templates.scripts import template
from terminal import write


def test_an_invisible_workflow_tool_is_mentioned_and_no_template_comes_from_the_workspace(
    dsh, session, shelf
):
    write("planted/ops/t.js", template("return 2"))
    write("intentnet.yaml", {"templates": {"templatesDir": "planted"}})
    handed = session.call("wf_template_run", name="t").json
    assert handed["script"] == "return 1"
    assert "`flow` tool is not visible" in handed["notice"]
    assert session.call("wf_template_list").text == "## ops\n- **t**: A test"
    refusal = dsh.session(shelf).call("wf_template_list").json
    assert refusal["problems"][0]["code"] == "templates_in_workspace"


def test_dsh_runs_a_workflow_unless_its_model_could_have_written_it(dsh, session, shelf):
    call = {"action": "run", "workflow": "workflow.yaml", "input": {"message": "one two"}}
    assert json.loads(session.call("graphgpt_workflow", **call).json["stdout"])["words"] == 2
    refusal = dsh.session(shelf).call("graphgpt_workflow", **call).json
    assert refusal["problems"][0]["code"] == "root_in_workspace"
