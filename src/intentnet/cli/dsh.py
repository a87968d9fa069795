"""`dsh ...`. The plugin never takes a config that was merely found."""

import asyncio

import click

from intentnet.cli import COMMANDS, Group
from intentnet.cli.commands import Invocation, command, no_config
from intentnet.cli.output import print_lines, print_problems, print_text, reserve_stdout
from intentnet.documents import to_yaml
from intentnet.operations import dsh as plugin
from intentnet.problems import printable


def _edit(invocation: Invocation, changed: str, unchanged: str) -> None:
    def show(edit: plugin.PatchEdit) -> None:
        print_problems(edit.warnings)
        print_lines([f"{changed if edit.changed else unchanged} {printable(edit.file)}"])

    invocation.perform(show)


@command(plugin.dsh_install, config=no_config)
def install(invocation: Invocation) -> None:
    _edit(invocation, "Wrote the plugin's row to", "The plugin is already in")


@command(plugin.dsh_uninstall, config=no_config)
def uninstall(invocation: Invocation) -> None:
    _edit(invocation, "Removed the plugin's row from", "The plugin is not in")


@command(plugin.dsh_patch, config=no_config)
def patch(invocation: Invocation) -> None:
    invocation.perform(lambda rows: print_text(to_yaml(rows)))


@command(plugin.dsh_bundle, config=no_config)
def bundle(invocation: Invocation) -> None:
    invocation.perform(print_text)


@click.command(hidden=True)
def child() -> int:
    """The process that the plugin starts."""
    from intentnet.dsh.child import serve

    asyncio.run(serve(reserve_stdout()))
    return 0


dsh = Group("dsh", [install, uninstall, patch, bundle, child], help=COMMANDS["dsh"][1])
