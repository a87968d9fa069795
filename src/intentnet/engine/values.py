"""A run's values. Each large one is stored once, however many arguments and results hold it.

Values are never changed after they are put here, so they are shared freely.
"""

import hashlib
from typing import Any

from msgspec import Raw
from msgspec.json import decode, encode

from intentnet import limits
from intentnet.credentials import Credentials
from intentnet.documents.document import is_too_deep
from intentnet.engine.events import Event, Gathered, Masked, Ref, Value

# Too short to be nested past the limit, and cheaper to repeat than to refer to.
_INLINE_BYTES = 2 * limits.NESTING
_PART_BYTES = 512
_PART_DEPTH = 8


class Unstorable(ValueError):
    pass


class Values:
    def __init__(self, credentials: Credentials | None):
        self.outbox: list[Event] = []
        """Events that are not in the journal yet. A value comes before the first event that refers to it."""
        self._credentials = credentials or None
        self._numbers: dict[bytes, int] = {}
        self._undecoded: dict[int, Value] = {}
        self._decoded: dict[int, Any] = {}
        self._assembled: dict[tuple[int, bool], tuple[Ref, Any]] = {}

    def load(self, event: Value) -> None:
        self._numbers[event.digest] = event.number
        self._undecoded[event.number] = event

    def put(self, value: Any, now: float, *, may_hold_credentials: bool = True) -> Ref:
        try:
            encoded = encode(value)
        except (ValueError, RecursionError) as error:
            raise Unstorable(f"it cannot be written as JSON: {error}") from None
        if self._credentials and self._credentials.found_in(encoded):
            # Expressions could cut it into pieces that masking does not recognise.
            if not may_hold_credentials and (label := self._credentials.strong_found_in(encoded)):
                raise Unstorable(f"it holds the credential {label}, which only a trusted graph may be given")
            value = self._credentials.mask(value)
            return Masked(self._refer(value, encode(value), now))
        return (value,) if len(encoded) <= _INLINE_BYTES else self._refer(value, encoded, now)

    def put_masked(self, value: Any, now: float) -> Ref:
        """For a value that is masked already."""
        return Masked(self._refer(value, encode(value), now))

    def adopt(self, ref: Ref, other: "Values", now: float) -> Ref:
        """The same value as in another run."""
        return (self.put_masked if isinstance(ref, Masked) else self.put)(other.get(ref, shown=True), now)

    def holds_credential(self, ref: Ref) -> bool:
        """Of the kind that `put` can refuse."""
        known = self._credentials if isinstance(ref, Masked) else None
        return bool(known and known.strong_found_in(encode(self.get(ref))))

    def get(self, ref: Ref | None, *, shown: bool = False) -> Any:
        """With `shown`, credentials stay masked."""
        if type(ref) is tuple:
            return ref[0]
        if isinstance(ref, int):
            return self._decoded[ref] if ref in self._decoded else self._decode(ref)
        if not isinstance(ref, Gathered | Masked):
            return None
        key = (id(ref), shown)
        if key not in self._assembled:
            self._assembled[key] = ref, self._assemble(ref, shown)  # holding `ref` keeps its id unique
        return self._assembled[key][1]

    def _assemble(self, ref: Gathered | Masked, shown: bool) -> Any:
        if isinstance(ref, Masked):
            value = self.get(ref.value)
            return value if shown or not self._credentials else self._credentials.unmask(value)
        members = [self.get(member, shown=shown) for member in ref.members]
        return members if ref.keys is None else dict(zip(ref.keys, members, strict=True))

    def _refer(self, value: Any, encoded: bytes, now: float) -> Ref:
        if len(encoded) <= _INLINE_BYTES:
            return (value,)
        if len(encoded) > limits.VALUE_BYTES:
            raise Unstorable(f"it is over the limit of {limits.VALUE_BYTES // limits.MB} MB for one value")
        return self._store(value, encoded, now, 0)

    def _store(self, value: Any, encoded: bytes, now: float, depth: int) -> int:
        digest = hashlib.sha256(encoded).digest()[:18]
        if digest in self._numbers:
            return self._numbers[digest]
        parts = {}
        if type(value) in (dict, list):
            if not depth and is_too_deep(value, encoded):
                raise Unstorable(f"it is nested more than {limits.NESTING} levels deep")
            # Looking into a long run of small members would cost more than it could save.
            if depth < _PART_DEPTH and len(encoded) > _PART_BYTES + _INLINE_BYTES * max(len(value) - 32, 0):
                shell = value.copy()
                for key in value if type(value) is dict else range(len(value)):
                    if len(member := encode(value[key])) >= _PART_BYTES:
                        parts[str(key)], shell[key] = self._store(value[key], member, now, depth + 1), None
                encoded = encode(shell) if parts else encoded
        number = self._numbers[digest] = len(self._numbers)
        self._decoded[number] = value
        self.outbox.append(Value(now, number, digest, Raw(encoded), parts))
        return number

    def _decode(self, number: int) -> Any:
        event = self._undecoded.pop(number)
        value = self._decoded[number] = decode(event.json)
        for key, part in event.parts.items():
            value[key if type(value) is dict else int(key)] = self.get(part)
        return value
