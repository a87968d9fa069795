"""The catalogue, indexed by what each tool is called, does, takes and gives."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np

from intentnet.graph.tool_info import ToolInfo
from intentnet.planning.retrieval import TermIndex
from intentnet.planning.rule import ports
from intentnet.planning.rule.lexicon import FILLER, LOOKING, VERBS
from intentnet.planning.rule.wording import Wording
from intentnet.planning.terms import is_chinese, terms
from intentnet.tools import names

_FIELD_WEIGHTS = (2.5, 1.5, 0.5, 0.3)
_PROFILE_WEIGHTS = (2, 1, 0.3, 0.1)
_LONGEST_DESCRIPTION = 600
_HANDLES = ports.meaning("id uuid name")
_USE_INSTEAD = re.compile(r"(?i)\bdeprecated\b.{0,40}?\buse (?:the )?`?([\w.-]+)`? (?:tool )?instead")
_COUNTS = ports.meaning("count limit max top")


class Toolset:
    def __init__(self, tools: Sequence[ToolInfo]):
        self.tools = list(tools)
        self.by_name = {tool.name: tool for tool in tools}
        self._numbers = {tool.name: n for n, tool in enumerate(tools)}
        self._by_bare_name: dict[str, int | None] = {}
        for n, tool in enumerate(tools):
            bare = short_name(tool)
            self._by_bare_name[bare] = None if bare in self._by_bare_name else n
        fields = [
            (terms(short_name(tool)) for tool in tools),
            (_with_characters(purpose(tool)) for tool in tools),
            (terms(f"{tool.name.rpartition(':')[0]} {_schema_text(tool.input_schema)}") for tool in tools),
            (terms(_schema_text(tool.output_schema)) for tool in tools),
        ]
        self.index = index = TermIndex(fields, _FIELD_WEIGHTS)
        self.scale = float(np.log(2 + len(tools) / 1.5))
        """About the rarity of a term that one tool has. Over it, scores mean the same in any catalogue."""
        worth = index.rarity.copy()
        worth[index.columns(FILLER)] = 0
        held = [(counts > 0) * worth for counts in index.counts]
        self.shares = [(each * (1 / np.maximum(each.sum(axis=1), 1e-9))[:, None]).tocsr() for each in held]
        """For each field, the part of a tool's text that each term makes up."""
        profile: Any = sum((each > 0) * w for each, w in zip(index.counts, _PROFILE_WEIGHTS, strict=True))
        self.profile = (profile * (1 / np.maximum(profile.sum(axis=1), 1e-9))[:, None]).tocsr()
        """The same over all fields, whether a term is rare or not."""
        self.parameters = cache(lambda n: ports.parameters(tools[n]))
        self.results = cache(lambda n: ports.results(tools[n]))
        self.name_terms = cache(lambda n: ports.meaning(short_name(tools[n])))
        self.own_terms = cache(lambda n: self.name_terms(n) - ports.meaning(tools[n].name.rpartition(":")[0]))
        """Without the server's name: `git_commit` only commits."""
        self.required = cache(lambda n: [port for port in self.parameters(n) if port.required])
        self.needs = cache(lambda n: [port.holds for port in self.required(n)])
        self.gives = cache(lambda n: {port.holds for port in self.results(n) if port.name})
        self.word_pairs = cache(lambda n: [_word_pairs(short_name(tools[n])), _word_pairs(purpose(tools[n]))])
        self.family = cache(self._find_family)
        self._handles = cache(self._find_handles)

    def number(self, name: str) -> int | None:
        """Of the tool that a graph calls by this name."""
        return self._numbers.get(names.canonical(name), self._by_bare_name.get(name))

    def _find_family(self, tool: int) -> str:
        """Its server and the first word of its name, unless that is a verb. Empty if it has neither."""
        server, _, name = self.tools[tool].name.rpartition(":")
        first = "".join(terms(name)[:1])
        return server if first in VERBS else f"{server}:{first}"

    def successor(self, tool: int) -> int:
        """The tool of its server that a deprecated one says to use instead. Any other is its own."""
        info = self.tools[tool]
        named = _USE_INSTEAD.search(info.description[:_LONGEST_DESCRIPTION])
        return self._numbers.get(info.name.removesuffix(short_name(info)) + named[1], tool) if named else tool

    def takes_count(self, tool: int) -> bool:
        return any(
            port.name & _COUNTS for port in self.parameters(tool) if port.kind in ("integer", "number")
        )

    def looks_up(self, source: int, target: int, wording: Wording) -> bool:
        """Whether the first tool finds an identifier that the second needs and the request does not give."""
        needed = self._handles(target)
        if not needed or self._handles(source):
            return False
        named = self.name_terms(source)
        return bool(named & self.name_terms(target)) and any(
            port.name & key & _HANDLES and key <= port.name | named
            for key in needed
            if not wording.identifies(key - _HANDLES, key & _HANDLES)
            for port in self.results(source)
        )

    def _find_handles(self, tool: int) -> list[frozenset[str]]:
        """A plain `name` is something that people know, unlike the exact `branch_name` in a repository."""
        keys = (port.name for port in self.required(tool))
        return [key for key in keys if key & _HANDLES and key != {"name"}]

    def hints_at(self, source: int, target: int) -> bool:
        """Whether the first tool's CDP file suggests that the second follows it."""
        first, second = self.tools[source].semantics, self.tools[target].semantics
        if not first or not second:
            return False
        known_as = (second.archetype, second.id.partition("@")[0])
        return any(suggested.partition("@")[0] in known_as for _, suggested in first.hints)


def short_name(tool: ToolInfo) -> str:
    return tool.name.rpartition(":")[2]


def purpose(tool: ToolInfo) -> str:
    meant = [*tool.semantics.tags, *tool.semantics.boundaries.get("can", ())] if tool.semantics else []
    return " ".join([tool.description[:_LONGEST_DESCRIPTION], *meant])


def may_change_things(tool: ToolInfo) -> bool:
    """Many tools do not say that they only read. This guess decides order alone, never approval."""
    if tool.effect == "read":
        return False
    return LOOKING.isdisjoint([*terms(short_name(tool))[:1], *terms(tool.description[:40])[:1]])


def _word_pairs(text: str) -> list[tuple[str, str]]:
    return list(pairwise(term for term in terms(text) if term not in FILLER))


def _with_characters(text: str) -> list[str]:
    """Chinese words that differ often share a character."""
    return terms(text) if text.isascii() else [*terms(text), *filter(is_chinese, text)]


def _schema_text(schema: Any, depth: int = 3) -> str:
    parts = []
    for key, inner in ports.properties(schema).items():
        parts.append(key)
        if isinstance(inner, dict):
            parts.append(str(inner.get("description", ""))[:200])
            if isinstance(choices := inner.get("enum"), list):
                parts += map(str, choices[:20])
            if depth and ("items" in inner or "properties" in inner):
                parts.append(_schema_text(inner.get("items", inner), depth - 1))
    return " ".join(parts)
