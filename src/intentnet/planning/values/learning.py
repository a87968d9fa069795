"""What the examples show: shifts of the hand-set weights, and the values that parameters have had."""

import hashlib
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import DecodeError, Struct, json

from intentnet import __version__
from intentnet.folders import write_whole
from intentnet.graph.tool_info import ToolInfo
from intentnet.planning.plans import Example
from intentnet.planning.values.evidence import Call, Option, call_of, options
from intentnet.planning.values.slots import Slot
from intentnet.planning.values.weights import PRIOR
from intentnet.planning.values.words import Text

_MOST_EXAMPLES = 2000
_STIFFNESS = 1.0
"""How strongly a weight is held to its hand-set value."""
_INPUT = re.compile(r"\$\{\s*input\.(\w+)\s*\}")


class Learned(Struct):
    digest: str = ""
    weights: dict[str, float] = {}
    values: dict[str, set[str]] = {}
    """Digests, since an argument may be a secret."""


def fingerprint(text: str) -> str:
    return hashlib.blake2s(text.lower().encode(errors="replace"), digest_size=6).hexdigest()


def learned_from(examples: Sequence[Example], tools: Mapping[str, ToolInfo], folder: Path | None) -> Learned:
    examples = examples[-_MOST_EXAMPLES:]
    if not examples:
        return Learned()
    if folder is None:
        return _learn(examples, tools)
    names = sorted({node["tool"] for example in examples for node in _nodes(example, tools)})
    source = json.encode([__version__, PRIOR, examples, [tools[name] for name in names]])
    digest, path = hashlib.sha256(source).hexdigest(), folder / "values.json"
    with suppress(OSError, DecodeError):
        if (cached := json.decode(path.read_bytes(), type=Learned)).digest == digest:
            return cached
    learned = _learn(examples, tools)
    learned.digest = digest
    with suppress(OSError):  # A cache that cannot be written only costs time.
        write_whole(path, json.encode(learned), private=True, sync=False)
    return learned


def _nodes(example: Example, tools: Mapping[str, ToolInfo]) -> list[dict[str, Any]]:
    nodes = example.graph.get("nodes") or ()
    return [node for node in nodes if node.get("tool") in tools and isinstance(node.get("args"), dict)]


def _given(slot: Slot, args: dict[str, Any], inputs: dict[str, Any]) -> Any:
    value: Any = args
    for key in slot.path:
        if key is None:
            value = value[0] if isinstance(value, list) and value else None
        else:
            value = value.get(key) if isinstance(value, dict) else None
        if isinstance(value, str) and (reference := _INPUT.fullmatch(value)):
            value = inputs.get(reference[1], value)
    return value


def _comparable(value: Any) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).lower()


def _learn(examples: Sequence[Example], tools: Mapping[str, ToolInfo]) -> Learned:
    cases = []
    counts: Counter[tuple[str, str]] = Counter()
    for example in examples:
        calls: list[Call] = []
        answers: list[Any] = []
        pairs = set()
        for node in _nodes(example, tools):
            tool = tools[node["tool"]]
            call = call_of(tool.input_schema or {}, tool.name, tool.description)
            given = {slot: _given(slot, node["args"], example.input) for slot in call.slots}
            given = {slot: value for slot, value in given.items() if "${" not in str(value)}
            calls.append(call._replace(slots=list(given)))
            answers += given.values()
            for slot, value in given.items():
                if isinstance(value, str):
                    pairs |= {(slot.key, value.lower()), (f"<{slot.sort}>", value.lower())}
        counts.update(pairs)
        cases.append((example.request, calls, answers, pairs))
    questions = []
    for request, calls, answers, own in cases:
        # An example must not vouch for itself, or having been seen would look like proof.
        def seen(key: str, text: str, own: set[tuple[str, str]] = own) -> bool:
            return counts.get(pair := (key, text.lower()), 0) > (pair in own)

        slots = (found for row in options(Text(request), calls, seen) for _, found in row)
        for found, answer in zip(slots, answers, strict=False):
            if found:
                questions.append((found, [_comparable(each.value) == _comparable(answer) for each in found]))
    values: dict[str, set[str]] = {}
    for key, text in counts:
        values.setdefault(key, set()).add(fingerprint(text))
    return Learned(weights=_fit(questions) if questions else {}, values=values)


def _fit(questions: list[tuple[list[Option], list[bool]]]) -> dict[str, float]:
    """Conditional logit: each slot takes one of its options, or none, which scores zero."""
    import numpy as np
    from scipy.optimize import minimize
    from scipy.sparse import csr_array

    columns: dict[str, int] = {}
    amounts: list[float] = []
    right: list[bool] = []
    indices, ends, starts = [], [0], []
    for found, verdicts in questions:
        starts.append(len(right))
        right += [*verdicts, not any(verdicts)]
        for features in (*(each.features for each in found), {}):
            indices += [columns.setdefault(name, len(columns)) for name in features]
            amounts += features.values()
            ends.append(len(indices))
    matrix = csr_array((np.array(amounts, np.float64), indices, ends), shape=(len(right), len(columns)))
    prior = np.array([PRIOR.get(name, 0) for name in columns])
    sizes, correct = np.diff([*starts, len(right)]), np.array(right)

    def loss(weights: Any) -> tuple[float, Any]:
        odds = np.exp(np.clip(matrix @ weights, -50, 50))
        total, good = np.add.reduceat(odds, starts), np.add.reduceat(odds * correct, starts)
        error = odds / np.repeat(total, sizes) - odds * correct / np.repeat(good, sizes)
        shift = weights - prior
        cost = np.log(total / good).sum() + _STIFFNESS * (shift * shift).sum() / 2
        return cost, matrix.T @ error + _STIFFNESS * shift

    fitted = minimize(loss, prior, jac=True, method="L-BFGS-B", options={"maxiter": 60}).x
    moved = zip(columns, fitted.round(3).tolist(), prior, strict=True)
    return {name: weight for name, weight, start in moved if abs(weight - start) > 0.02}
