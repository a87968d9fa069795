"""Makes a command from an operation, and gives it a config, a network and the common options."""

import asyncio
import atexit
import gc
import inspect
import os
import signal
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass
from types import FrameType
from typing import Any

import click

from intentnet.cli import common_options
from intentnet.cli.output import print_json, print_problems, reserve_stdout, say, short_path
from intentnet.cli.parameters import argument_help, click_parameter
from intentnet.config import Config, load_config
from intentnet.network import SyncNetwork
from intentnet.problems import Problem, printable
from intentnet.trust import grant_trust


class _MainThreadNetwork(SyncNetwork):
    loop_type = asyncio.Runner  # servers handle signals, which only the main thread may


@dataclass
class Invocation:
    """One command being run."""

    sync: SyncNetwork
    operation: Callable[..., Coroutine[Any, Any, Any]]
    values: dict[str, Any]
    """By parameter name. A command takes its own options out before it performs the operation."""
    as_json: bool
    can_ask: bool

    def call(self) -> Coroutine[Any, Any, Any]:
        bound = inspect.signature(self.operation).bind_partial(self.sync.network)
        bound.arguments.update(self.values)
        return self.operation(*bound.args, **bound.kwargs)

    def perform(self, show: Callable[[Any], None]) -> Any:
        """Run the operation and print its result, with `show` unless JSON was asked for."""
        result = self.sync.wait_for(self.call())
        (print_json if self.as_json else show)(result)
        return result


def config_to_call_tools(file: str | None, can_ask: bool) -> Config:
    """A person is asked about what the config needs trust for, or else told that it is off."""
    config = load_config(file)
    if not config.withheld or not config.file:
        return config
    if can_ask:
        say(f"{printable(short_path(config.file))} is new or has changed. It asks for:")
        say("\n".join(f"  {line}" for line in config.withheld))
        if click.confirm("Trust it?", err=True):
            grant_trust(config.file, config.text or "")
            return load_config(None)
    else:
        hint = "\n    ".join(["Read it, then run `intentnet trust`. It asks for:", *config.withheld])
        message = "it is not trusted, so parts of it are off"
        print_problems([Problem("untrusted_config", message, "", hint, "warning", str(config.file))])
    return config


def config_as_it_is(file: str | None, can_ask: bool) -> Config:
    return load_config(file)


def no_config(file: str | None, can_ask: bool) -> Config:
    """For a command that writes a config, or hands one on."""
    return load_config({})


def command(
    operation: Callable[..., Any],
    *,
    options: Sequence[click.Option] = (),
    config: Callable[[str | None, bool], Config] = config_to_call_tools,
) -> Callable[[Callable[[Invocation], int | None]], click.Command]:
    """The decorated function gives the exit code."""

    def decorate(body: Callable[[Invocation], int | None]) -> click.Command:
        def callback(**values: Any) -> int:
            common = click.get_current_context().ensure_object(dict)
            as_json, config_file = "--json" in common, common.get("--config")
            if "config_file" in parameters:
                values["config_file"] = config_file
            can_ask = os.isatty(0) and os.isatty(2) and not as_json
            reserve_stdout()
            _end_like_ctrl_c(signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM))
            loaded = config(config_file, can_ask)
            # Collecting all that was imported, on the way out, takes a fifth of a short command's time.
            # The user's own modules may need it, to flush a file.
            if not loaded.python:
                atexit.register(gc.freeze)
            with _MainThreadNetwork(loaded) as network:
                return body(Invocation(network, operation, values, as_json, can_ask)) or 0

        parameters = inspect.signature(operation).parameters
        own = [each for each in parameters.values() if each.name != "config_file"][1:]
        return click.Command(
            body.__name__.removesuffix("_"),
            callback=callback,
            params=[*map(click_parameter, own), *options, *common_options()],
            short_help=(operation.__doc__ or "").partition(". ")[0].removesuffix(".") + ".",  # never cut
            help="\n\n".join([operation.__doc__ or "", *argument_help(own)]),
        )

    return decorate


def _end_like_ctrl_c(*signals: signal.Signals) -> None:
    def interrupt(number: int, frame: FrameType | None) -> None:
        handler = signal.getsignal(signal.SIGINT)
        (handler if callable(handler) else signal.default_int_handler)(number, frame)

    for each in signals:
        if signal.getsignal(each) is signal.SIG_DFL:  # `nohup` has asked for SIGHUP to be ignored
            signal.signal(each, interrupt)
