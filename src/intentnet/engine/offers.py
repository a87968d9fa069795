"""Collects what an earlier run's calls gave, and offers it to a new run."""

from collections.abc import Iterator

from intentnet.credentials import Credentials
from intentnet.engine import events
from intentnet.engine.events import Offer, Ref
from intentnet.engine.execution import Execution
from intentnet.engine.log import RunLog
from intentnet.engine.program import Program, Unit
from intentnet.engine.reuse import call_digest, place_of
from intentnet.graph.plan import Node
from intentnet.problems import IntentnetError, suggest


def offer_results(
    log: RunLog, rerun_from: str | None, new: Execution, credentials: Credentials, now: float
) -> None:
    run_id, nodes = log.run_id, new.program.root.plan.by_id
    if rerun_from is not None and rerun_from not in nodes:
        raise IntentnetError(
            "unknown_node", f"there is no node '{rerun_from}'", suggest(rerun_from, nodes, "nodes")
        )
    if log.status == "running":
        raise IntentnetError("run_busy", f"run {run_id} is still running", "Wait for it, or cancel it.")
    offers: dict[str, Offer] = {}

    def harvest(old: Execution, event: events.Event) -> None:
        if offer := _offer_from(old, event):
            if offer.result is not None:
                is_withheld = not new.state.trusted and old.values.holds_credential(offer.result)
                offer.result = None if is_withheld else new.values.adopt(offer.result, old.values, now)
            offers[offer.place] = offer

    old = log.replay(credentials, harvest)
    if log.status == "interrupted":
        old.record(events.Recovered(now))
    if doubts := [item for item in old.state.pending.values() if item.cause == "doubt"]:
        hint = f"Say what happened first: intentnet review {run_id}.{doubts[0].number} done|fail"
        raise IntentnetError("call_in_doubt", f"run {run_id} has a call whose outcome is unknown", hint)
    # A write of a still earlier run stays made, also if the last run never got that far.
    inherited = old.reuse.offered.offers if old.reuse else []
    writes = [Offer(offer.place, offer.call, None, True) for offer in inherited if offer.wrote]
    edited, rewired = _compare(old.program, new.program)
    excluded = [*rewired, rerun_from] if rerun_from else rewired
    new.record(events.Offered(now, run_id, [*writes, *offers.values()], edited, excluded))


def _offer_from(old: Execution, event: events.Event) -> Offer | None:
    scheduler = old.scheduler
    result: Ref | None
    if isinstance(event, events.Answered) and event.answer == "done":
        item = old.state.pending[event.number]
        call, result = old.state.call_at(item.frame, item.node, item.item), event.result or (None,)
    elif isinstance(event, events.Returned | events.Failed) and event.result is not None:
        # A result that a check turned down is not offered, but its write was made.
        call, result = scheduler.call_of(event), event.result if isinstance(event, events.Returned) else None
    else:
        return None
    frame, node = scheduler.calls.node_of(call)
    binding = old.program.units[frame.unit].bindings[node.index]
    if binding.subgraph is not None:
        return None
    digest = call_digest(binding.tool.name, old.values.get(call.args, shown=True))
    wrote = not scheduler.calls.is_repeatable(frame, node)
    return Offer(place_of(scheduler, frame, node, call.item), digest, result, wrote)


def _compare(old: Program, new: Program) -> tuple[list[str], list[str]]:
    """The paths of the nodes whose own keys changed, and of those that now follow other nodes."""
    edited, rewired = [], []
    for path, before, after in _pairs("", old.root, new.root, old, new):
        if before is None or _wiring(before) != _wiring(after):
            rewired.append(path)
        elif _content(before) != _content(after):
            edited.append(path)
    return edited, rewired


def _pairs(
    prefix: str, before: Unit, after: Unit, old: Program, new: Program
) -> Iterator[tuple[str, Node | None, Node]]:
    for node, binding in zip(after.plan.nodes, after.bindings, strict=True):
        earlier = before.plan.by_id.get(node.id)
        yield prefix + node.id, earlier, node
        inner = before.bindings[earlier.index].subgraph if earlier else None
        if inner is not None and binding.subgraph is not None:
            yield from _pairs(f"{prefix}{node.id}/", old.units[inner], new.units[binding.subgraph], old, new)


def _wiring(node: Node) -> object:
    edges = {(edge.source.id, edge.spec.when) for edge in node.incoming}
    return {each.id for each in node.depends_on}, {each.id for each in node.named}, edges


def _content(node: Node) -> object:
    return node.spec.tool, node.spec.args, node.spec.for_each, node.fallback and node.fallback.id
