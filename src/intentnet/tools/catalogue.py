"""Turns the names in a graph into tools, and calls them.

Nothing is imported, read or started until a name needs it. Every message that leaves here is scrubbed.
A tool keeps its `ToolInfo` object for as long as its description stays the same.
"""

import asyncio
import builtins
from collections.abc import Callable, Collection, Iterable
from typing import Any, TypeVar

from msgspec.structs import replace

from intentnet.config import Config
from intentnet.graph.tool_info import ToolInfo, Unusable
from intentnet.problems import Problem, listing, suggest
from intentnet.schemas import BadSchema, Schema
from intentnet.tools import names as spelling
from intentnet.tools.cdp import UNKNOWN_MEANING, Capabilities, Meaning
from intentnet.tools.descriptions import CatalogFiles
from intentnet.tools.errors import OutcomeUnknown, ToolError
from intentnet.tools.mcp_servers.provider import McpProvider
from intentnet.tools.provider import Caller, Provider, warning
from intentnet.tools.python_provider import PythonProvider

Message = TypeVar("Message", Problem, Unusable)
Found = ToolInfo | Unusable


class Catalogue:
    def __init__(self, config: Config, functions: Iterable[Callable[..., Any]] = ()):
        self.warnings: list[Problem] = []
        self._config = config
        self._aliases = {self._canonical(alias): target for alias, target in config.aliases.items()}
        self._python = PythonProvider(config, functions, self._warn)
        self._servers = McpProvider(config, self._warn, self.forget)
        self._providers: list[Provider] = [self._python, self._servers]
        self._host: Provider | None = None
        self._catalogs = CatalogFiles(config.catalogs, self._warn)
        self._resolved: dict[bool, dict[str, Found]] = {True: {}, False: {}}
        self._callers: dict[str, Caller] = {}
        self._completed: dict[str, tuple[ToolInfo, ToolInfo]] = {}  # as provided, and as handed out
        self._capabilities = Capabilities(config, self._warn)

    def add_provider(self, provider: Provider) -> None:
        """It is asked after Python functions and before MCP servers, and is closed with the catalogue."""
        self._providers.insert(-1, provider)
        self._callers.clear()
        self.forget()

    def set_host(self, host: Provider) -> None:
        """The tools of the program that this one runs inside, whose own policy takes the place of approval.

        It is asked first and its word is final, so no function or server can take a host tool's name.
        Its tools differ from one caller to the next, so from now on no answer is remembered.
        """
        self._host = host
        self._providers.insert(0, host)

    def offer_capabilities(self, capabilities: builtins.list[Any]) -> None:
        """CDP capabilities from the host's registry, in place of those offered before."""
        if capabilities != self._capabilities.offered:
            self._capabilities.offered = capabilities
            self._completed.clear()

    def forget(self) -> None:
        """Have names looked up afresh, because a provider's tools may have changed."""
        self._resolved = {True: {}, False: {}}

    def unalias(self, name: str) -> str:
        return self._aliases.get(self._canonical(name), name)

    def target_of(self, name: str) -> str:
        return self._canonical(self.unalias(name))

    async def is_the_hosts(self, name: str) -> bool:
        if not self._host:
            return False
        target, hosted = self.target_of(name), await self._host.tools(refresh=False)
        return bool(self._host.caller(target)) or any(spelling.bare(tool.name) == target for tool in hosted)

    async def resolve(self, names: Collection[str], *, live: bool) -> dict[str, Found]:
        """With `live`, the servers that `names` need are running afterwards. Without, cached lists do."""
        known = {} if self._host else self._resolved[live]
        try:
            return {name: known[name] for name in names}
        except KeyError:
            pass
        new = [name for name in dict.fromkeys(names) if name not in known]
        with self._servers.one_attempt_each():
            found = await asyncio.gather(*(self._resolve(name, live) for name in new))
        answers = known | dict(zip(new, found, strict=True))
        # If `forget` was called meanwhile, `known` is no longer in use and these are not kept.
        known.update((name, answers[name]) for name in new if not _is_passing(answers[name], live))
        return {name: answers[name] for name in names}

    def caller(self, resolved_name: str) -> Caller:
        """The call has no timeout of its own: cancel the task that awaits it."""
        if resolved_name in self._callers and not self._host:
            return self._callers[resolved_name]
        if denial := self.denial(resolved_name):
            return _refusing(denial.message)
        for provider in self._providers:
            if call := provider.caller(resolved_name):
                call = _scrubbing(call, self._config.credentials.scrub) if self._config.credentials else call
                self._callers[resolved_name] = call
                return call
        return _refusing(f"nothing provides the tool '{resolved_name}'")

    async def list(self, *, refresh: bool = False) -> builtins.list[ToolInfo]:
        """Every tool that the policy does not deny. `refresh` asks each server instead of the cache."""
        with self._servers.one_attempt_each():
            lists = await asyncio.gather(*(provider.tools(refresh=refresh) for provider in self._providers))
            tools: dict[str, ToolInfo] = {}
            for tool in (tool for each in (*lists, self._catalogs.tools.values()) for tool in each):
                tools.setdefault(tool.name, tool)
            return [await self._complete(tool) for name, tool in tools.items() if not self.denial(name)]

    async def close(self) -> None:
        await asyncio.gather(*(provider.close() for provider in self._providers))

    async def _resolve(self, name: str, live: bool) -> Found:
        target = self.target_of(name)
        # A bare name is not the resolved one yet. Any other is judged before its server starts.
        found = (":" in target and self.denial(target)) or await self._find(target, live)
        if isinstance(found, ToolInfo):
            return self.denial(found.name) or await self._complete(found)
        if self.unalias(name) != name:
            found = replace(found, message=f"{found.message} ('{name}' is an alias of '{target}')")
        if self._config.withheld and found.code == "unknown_tool":
            hint = f"{self._config.file} is not trusted, so parts are off. Read it and run `intentnet trust`."
            found = replace(found, suggestion=hint)
        return self._scrubbed(found)

    async def _find(self, name: str, live: bool) -> Found:
        refusal = None
        for provider in self._providers:
            found = await provider.find(name, live=live)
            if found and (isinstance(found, ToolInfo) or provider is self._host):
                return found
            refusal = refusal or found
        if refusal:
            return refusal
        if ":" not in name:
            return await self._find_bare(name, live)
        return self._from_catalogs(name, live) if name in self._catalogs.tools else await self._unknown(name)

    async def _find_bare(self, name: str, live: bool) -> Found:
        hosted = await self._host.tools(refresh=False) if self._host else []
        for refresh in (False, True):
            served = [tool.name for tool in (*hosted, *await self._servers.tools(refresh=refresh))]
            alike = {each for each in served if each.endswith(name) and spelling.bare(each) == name}
            owners = list(alike.union(self._catalogs.by_bare_name.get(name, ())))
            if len(owners) > 1:
                message = f"more than one tool is named '{name}': {listing(sorted(owners), len(owners))}"
                return Unusable("ambiguous_tool", message, "Write the full name of one, or add an alias.")
            if owners:
                # Only `catalogs` can hold a name that is itself bare.
                owner = owners[0]
                found = self._from_catalogs(name, live) if owner == name else await self._find(owner, live)
                if isinstance(found, ToolInfo) or found.code != "unknown_tool":
                    return found
        unknown = await self._unknown(name)
        if failures := self._servers.failures():
            message = f"no server that answers has the tool '{name}', and {'; '.join(failures)}"
            return Unusable("unavailable_tool", message, unknown.suggestion)
        return unknown

    def _from_catalogs(self, name: str, live: bool) -> Found:
        if not live:
            return self._catalogs.tools[name]
        message = f"'{name}' is only described in 'catalogs', so it can be planned with but not called"
        return Unusable("unavailable_tool", message, "Add its server to 'mcpServers'.")

    async def _unknown(self, name: str) -> Unusable:
        if name.startswith("dsh:"):
            message = f"'{name}' is a tool of the DSH host, and this is not running inside DSH"
            hint = f'Give it a stand-in in the config: aliases: {{"{name}": "mcp::SERVER:TOOL"}}'
            if name in ("dsh:read", "dsh:write", "dsh:glob", "dsh:grep", "dsh:bash"):
                hint += ", or python: [intentnet.local]"
            return Unusable("unavailable_tool", message, hint)
        if name == "agent":
            return Unusable("unavailable_tool", "'agent' starts a DSH subagent, and this is not inside DSH")
        if parts := spelling.split(name):
            hint = suggest(parts[0], self._config.mcp_servers, "servers in 'mcpServers'")
            return Unusable("unknown_tool", f"there is no MCP server named '{parts[0]}'", hint)
        local = [tool.name for each in self._providers[:-1] for tool in await each.tools(refresh=False)]
        known = [*local, *self._aliases, *self._servers.known_names(), *self._catalogs.tools]
        hint = suggest(name, known if ":" in name else dict.fromkeys(map(spelling.bare, known)), "tools")
        return Unusable("unknown_tool", f"there is no tool named '{name}'", hint)

    async def _complete(self, provided: ToolInfo) -> ToolInfo:
        """Add what the tool cannot say of itself: its CDP meaning, and whether it needs approval."""
        tool = await self._with_meaning(provided)
        is_the_hosts = self._host is not None and self._host.caller(tool.name) is not None
        return replace(tool, needs_approval=False) if is_the_hosts else tool

    async def _with_meaning(self, provided: ToolInfo) -> ToolInfo:
        if (earlier := self._completed.get(provided.name)) and earlier[0] == provided:
            return earlier[1]
        tool, needs_approval = provided, provided.effect != "read"
        if meaning := await self._meaning_of(provided.name):
            tool = replace(tool, effect=meaning.effect, semantics=meaning.semantics)
            # An untrusted config could bind a trusted file to any tool.
            is_vouched_for = meaning.trusted and self._config.trusted
            needs_approval = meaning.effect != "read" or (needs_approval and not is_vouched_for)
        tool = replace(
            tool,
            input_schema=self._usable_schema(tool),
            needs_approval=needs_approval and not spelling.matches(tool.name, self._config.policy.allow),
        )
        if (earlier := self._completed.get(provided.name)) and earlier[1] == tool:
            tool = earlier[1]
        self._completed[provided.name] = provided, tool
        return tool

    async def _meaning_of(self, name: str) -> Meaning | None:
        targets = {key: self.target_of(to) for key, to in self._config.cdp.bindings.items()}
        bound = []
        for capability, target in targets.items():
            if target == name:
                bound.append(capability)
            elif target == spelling.bare(name):
                found = await self._find(target, live=False)
                if isinstance(found, Unusable):
                    message = f"{name} counts as a write, because the binding of '{capability}' is unclear"
                    self._warn(warning("bad_cdp_binding", f"{message}: {found.message}", found.suggestion))
                    return UNKNOWN_MEANING
                if found.name == name:
                    bound.append(capability)
        return self._capabilities.meaning_of(name, bound) if bound else None

    def _usable_schema(self, tool: ToolInfo) -> dict[str, Any] | None:
        try:
            if tool.input_schema is not None:
                Schema(tool.input_schema)
        except BadSchema as error:
            message = f"the arguments of {tool.name} go unchecked, because its schema is broken: {error}"
            self._warn(warning("bad_schema", message))
            return None
        return tool.input_schema

    def _canonical(self, name: str) -> str:
        return spelling.canonical(name, self._config.mcp_servers)

    def denial(self, name: str) -> Unusable | None:
        if not spelling.matches(name, self._config.policy.deny):
            return None
        return Unusable("denied_tool", f"policy.deny forbids '{name}'")

    def _warn(self, problem: Problem) -> None:
        if (problem := self._scrubbed(problem)) not in self.warnings:
            self.warnings.append(problem)

    def _scrubbed(self, said: Message) -> Message:
        scrub = self._config.credentials.scrub
        return replace(
            said, message=scrub(said.message), suggestion=said.suggestion and scrub(said.suggestion)
        )


def _is_passing(found: Found, live: bool) -> bool:
    """A server that is down now may be up the next time, and one that is up may have gained the tool."""
    return isinstance(found, Unusable) and (live or found.code == "unavailable_tool")


def _refusing(message: str) -> Caller:
    async def refuse(arguments: dict[str, Any]) -> Any:
        raise ToolError(message)

    return refuse


def _scrubbing(call: Caller, scrub: Callable[[str], str]) -> Caller:
    async def scrubbed_call(arguments: dict[str, Any]) -> Any:
        try:
            return await call(arguments)
        except ToolError as error:
            raise ToolError(scrub(str(error))) from None
        except OutcomeUnknown as error:
            raise OutcomeUnknown(scrub(str(error))) from None

    return scrubbed_call
