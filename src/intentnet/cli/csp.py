"""`csp ...`"""

from typing import Any

import click

from intentnet.cli import Group
from intentnet.cli.commands import Invocation, command, config_as_it_is
from intentnet.cli.graphs import perform_validation
from intentnet.cli.output import (
    brief,
    marked,
    print_json,
    print_lines,
    print_listing,
    print_problems,
    print_text,
    print_value,
    program_words,
    say,
)
from intentnet.csp.briefings import briefing
from intentnet.csp.editing import Draft
from intentnet.csp.files import load_state, loose_ends
from intentnet.operations import csp as operations
from intentnet.operations.context import Context
from intentnet.problems import IntentnetError, printable, shell_word

_SIGNS = {"added": "+", "removed": "-"}


@command(operations.import_state)
def import_(invocation: Invocation) -> None:
    def show(state: dict[str, Any]) -> None:
        print_text(printable(state["id"]))
        word = printable(shell_word(state["id"]))
        say(f"Stored. To read it: {program_words()} csp show {word}")

    invocation.perform(show)


@command(operations.show_state)
def show(invocation: Invocation) -> None:
    invocation.perform(lambda state: print_text(briefing(load_state(state), 64_000)))


@command(operations.list_states)
def list_(invocation: Invocation) -> None:
    def row(each: dict[str, Any]) -> list[str]:
        cells = [each["id"], str(each["version"]), each["source"], each["captured_at"]]
        return [printable(cell) for cell in (*cells, each.get("error", each["goal"]))]

    head = ["ID", "VERSION", "SOURCE", "CAPTURED", "GOAL"]
    invocation.perform(lambda found: print_listing("states", head, map(row, found)))


@command(operations.diff_states)
def diff(invocation: Invocation) -> None:
    def line(each: dict[str, Any]) -> str:
        path = printable(each["path"])
        if sign := _SIGNS.get(each["change"]):
            value = each["after" if sign == "+" else "before"]
            return f"{sign} {path}: {brief(value.get('text', value) if isinstance(value, dict) else value)}"
        return f"~ {path}: {brief(each['before'])} → {brief(each['after'])}"

    invocation.perform(lambda changes: print_lines(map(line, changes)) if changes else say("No difference."))


async def _editing(context: Context, state: operations.StateSource) -> None:
    """Edit a state in $VISUAL or $EDITOR. It is saved once it is valid, and until then kept as a draft."""


@command(_editing)
def edit(invocation: Invocation) -> int:
    draft = Draft(operations.store_of(invocation.sync.network.workspace.config), invocation.values["state"])
    if draft.is_resumed:
        say("Continuing the draft that was left last time.")
    try:
        saved = _edit_until_saved(draft, invocation.can_ask)
    except BaseException:
        say(f"Nothing was saved. Your edit is kept in {printable(str(draft.file))}")
        raise
    if invocation.as_json:
        print_json({"ok": True, "saved": saved})
    else:
        say(f"Saved {printable(saved)}" if saved else "Nothing changed.")
    return 0


def _edit_until_saved(draft: Draft, can_ask: bool) -> str | None:
    while True:
        try:
            click.edit(filename=str(draft.file))
        except click.ClickException as error:
            raise IntentnetError("editor_failed", error.message, "Set $EDITOR to your editor.") from None
        try:
            print_problems(loose_ends(load_state(draft.file)))
            return draft.save()
        except IntentnetError as error:
            if not can_ask or error.code == "changed_meanwhile":
                raise
            print_problems(error.problems)
            if not click.confirm("Edit it again?", default=True, err=True):
                raise IntentnetError("invalid_state", "the draft is not valid") from None


@command(operations.validate_states, config=config_as_it_is)
def validate(invocation: Invocation) -> int:
    return perform_validation(invocation)


@command(operations.export_state)
def export(invocation: Invocation) -> None:
    invocation.perform(print_value)


@command(operations.hand_off)
def handoff(invocation: Invocation) -> None:
    def show(made: dict[str, str]) -> None:
        print_text(made["token"])
        say(f"An agent here takes it over with csp_accept and the id {made['id']}")

    invocation.perform(show)


@command(operations.verify_handoff)
def verify(invocation: Invocation) -> int:
    def show(verdict: dict[str, Any]) -> None:
        if verdict["ok"]:
            print_text(briefing(load_state(verdict["skeleton"])))
        say(marked("ok", "verified") if verdict["ok"] else marked("failed", verdict["error"]))
        if verdict["id"]:
            say(f"Its id for csp_accept is {verdict['id']}")

    return 0 if invocation.perform(show)["ok"] else 1


@command(operations.export_key, config=config_as_it_is)
def export_key(invocation: Invocation) -> None:
    invocation.perform(print_json)


@command(operations.trust_key, config=config_as_it_is)
def trust(invocation: Invocation) -> None:
    invocation.perform(lambda key: say(f"Trusted {key['kid']}"))


@command(operations.list_keys, config=config_as_it_is)
def list_keys(invocation: Invocation) -> None:
    def row(key: dict[str, Any]) -> list[str]:
        return [key["kid"], "(yours)" if key["own"] else printable(key["name"]), printable(key["file"])]

    invocation.perform(lambda found: print_listing("keys", ["KEY", "WHOSE", "FILE"], map(row, found)))


keys = Group(
    "keys", {"export": export_key, "trust": trust, "list": list_keys}, help="Whose handoffs are accepted."
)
csp = Group(
    "csp",
    [import_, show, list_, diff, edit, validate, export, handoff, verify, keys],
    help="Cognitive states: an agent's goals, findings and plan, in a form that another can take over.",
)
