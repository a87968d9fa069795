"""Fits values into payloads: compressed, or by reference, and never with a credential."""

import asyncio
import hashlib
import os
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from msgspec import Raw
from msgspec.json import decode, encode

from intentnet.compression import zstd
from intentnet.config.settings import Temporal
from intentnet.credentials import Credentials
from intentnet.problems import IntentnetError
from intentnet.temporal.messages import Parcel
from intentnet.tools.errors import error_text

T = TypeVar("T")

_READABLE_BYTES = 2048
# A history is read whole by each `runs show`, so it is kept light where there is storage.
_KEPT_IN_HISTORY = 64_000
_STORED_NAME = re.compile(r"([0-9a-f]{64})-[0-9a-f]{8}")


class Parcels:
    def __init__(self, settings: Temporal, credentials: Credentials):
        self.has_storage = bool(settings.storage)
        self._settings = settings
        self._credentials = credentials

    def conceal(self, value: Any) -> bytes:
        encoded = encode(value)
        return encode(self._credentials.mask(value)) if self._credentials.found_in(encoded) else encoded

    def reveal(self, encoded: bytes) -> Any:
        value = decode(encoded)
        return self._credentials.unmask(value) if self._credentials.found_in(encoded) else value

    async def pack(self, run_id: str, json: bytes, room: int, what: str) -> Parcel:
        if len(json) <= min(room, _READABLE_BYTES):
            return Parcel(Raw(json))
        parcel = compressed(json)
        if parcel.size <= (min(room, _KEPT_IN_HISTORY) if self.has_storage else room):
            return parcel
        if not self.has_storage:
            sizes = f"{parcel.size // 1000:,} KB compressed, with room for {max(room, 0) // 1000:,} KB"
            message = f"Temporal cannot take {what} ({sizes}), and `executor.temporal.storage` is not set"
            raise IntentnetError("too_large", message, "Set it to a folder or URL that all machines share.")
        # Never the same name twice, so that no reader meets a file that is being written again.
        name = f"{hashlib.sha256(parcel.zstd).hexdigest()}-{os.urandom(4).hex()}"

        def write(files: Any, folder: str) -> None:
            files.makedirs(folder, exist_ok=True)
            files.pipe_file(f"{folder}/{name}", parcel.zstd)

        await self._in_storage(run_id, write)
        return Parcel(stored=name)

    async def unpack(self, run_id: str, parcel: Parcel) -> bytes:
        if not parcel.stored:
            return zstd.decompress(parcel.zstd) if parcel.zstd else bytes(parcel.json)

        def read(files: Any, folder: str) -> bytes:
            name = _STORED_NAME.fullmatch(parcel.stored)
            if (
                not name
                or hashlib.sha256(data := files.cat_file(f"{folder}/{name[0]}")).hexdigest() != name[1]
            ):
                raise ValueError(f"{folder}/{parcel.stored} was altered")
            return zstd.decompress(data)

        return await self._in_storage(run_id, read)

    async def discard(self, run_id: str) -> None:
        def remove(files: Any, folder: str) -> None:
            with suppress(FileNotFoundError):
                files.rm(folder, recursive=True)

        if self.has_storage:
            await self._in_storage(run_id, remove)

    async def check(self) -> None:
        if self.has_storage:
            probe = f"check-{os.urandom(4).hex()}"
            await self.unpack(probe, await self.pack(probe, b"null", 0, "a probe"))
            await self.discard(probe)

    async def _in_storage(self, run_id: str, work: Callable[[Any, str], T]) -> T:
        settings, hint = self._settings, "Every worker and client needs the same `executor.temporal.storage`."
        if not settings.storage:
            raise IntentnetError(
                "storage_unusable", f"run {run_id} has values in a storage that is not set", hint
            )

        def in_folder() -> T:
            from fsspec.core import url_to_fs

            files, root = url_to_fs(settings.storage)
            return work(files, f"{root}/{settings.namespace}/{settings.task_queue}/{run_id}")

        try:
            return await asyncio.to_thread(in_folder)
        except Exception as error:  # each file system has errors of its own
            message = self._credentials.scrub(f"the storage {settings.storage} failed: {error_text(error)}")
            raise IntentnetError("storage_unusable", message, hint) from None


def compressed(json: bytes) -> Parcel:
    return Parcel(zstd=zstd.compress(json))
