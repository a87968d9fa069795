"""The settings under `executor.temporal`."""

import re
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from intentnet.config.settings import Temporal, Tls
from intentnet.documents import Document
from intentnet.problems import Problem

_ADDRESS = re.compile(r"(?:[\w.-]+|\[[0-9A-Fa-f:]+\]):\d{1,5}")
# It goes into the query that lists runs, and into a path of the storage.
_NAME = re.compile(r"\w[\w.-]{0,199}")


def check_temporal(temporal: Temporal, document: Document) -> Iterator[Problem]:
    def problem(key: str, message: str, hint: str) -> Problem:
        return document.problem(("executor", "temporal", key), "wrong_value", message, hint)

    if not _ADDRESS.fullmatch(temporal.address):
        yield problem("address", "it is not a host and a port", "Write it like 127.0.0.1:7233.")
    for key, name in (("namespace", temporal.namespace), ("taskQueue", temporal.task_queue)):
        if not _NAME.fullmatch(name):
            yield problem(key, "it is not a plain name", "Use letters, digits, '_', '.' and '-'.")
    if isinstance(temporal.tls, Tls) and bool(temporal.tls.cert) != bool(temporal.tls.key):
        yield problem("tls", "it has only one of `cert` and `key`", "Give both, or neither.")


def locate_temporal(temporal: Temporal, located: Callable[[str | None], str | None]) -> Temporal:
    tls, storage = temporal.tls, temporal.storage
    if isinstance(tls, Tls):
        tls = replace(tls, ca=located(tls.ca), cert=located(tls.cert), key=located(tls.key))
    return replace(temporal, tls=tls, storage=storage if "://" in (storage or "") else located(storage))
