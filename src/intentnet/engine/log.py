"""All that is kept of a run, in the same form wherever it was executed."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from weakref import WeakValueDictionary

import msgspec
from msgspec import Raw, Struct

from intentnet.bulk import without_collecting
from intentnet.credentials import Credentials
from intentnet.engine import events
from intentnet.engine.execution import Execution
from intentnet.engine.program import Program
from intentnet.journal.database import FORMAT_VERSION

Watcher = Callable[[Execution, events.Event], None]

_in_use: WeakValueDictionary[bytes, Program] = WeakValueDictionary()


@lru_cache(maxsize=8)
def decode_program(encoded: bytes) -> Program:
    """Compiling costs more than replaying a run, and many runs share a program."""
    return _in_use.get(encoded) or _in_use.setdefault(encoded, Program.decode(encoded))


class RunLog(Struct):
    run_id: str
    graph: str
    status: str
    encoded_program: bytes
    batches: list[bytes]
    """Each is a JSON list of events."""

    @property
    def program(self) -> Program:
        return decode_program(self.encoded_program)

    def replay(self, credentials: Credentials | None, watch: Watcher | None = None) -> Execution:
        return replay(self.encoded_program, self.batches, credentials, watch)

    def lines(self) -> Iterator[bytes]:
        """JSON lines: the run with its graphs, then each event."""
        head = {"type": "run", "format": FORMAT_VERSION, "run_id": self.run_id, "graph": self.graph}
        yield msgspec.json.encode(head | {"status": self.status, "program": Raw(self.encoded_program)})
        for batch in self.batches:
            yield from map(bytes, msgspec.json.decode(batch, type=list[Raw]))


def events_of(batches: list[bytes]) -> Iterator[events.Event]:
    return (event for batch in batches for event in events.decode_events(batch))


def replay(
    program: bytes, batches: list[bytes], credentials: Credentials | None, watch: Watcher | None = None
) -> Execution:
    with without_collecting():
        return Execution.replay(decode_program(program), events_of(batches), credentials, watch)
