"""Tool lists on disk, so that validating a graph need not start its servers."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

import msgspec

from intentnet.config import Server
from intentnet.credentials import Credentials
from intentnet.folders import user_folder, write_whole
from intentnet.tools.descriptions import Listing, is_description


def load(server: Server) -> Listing | None:
    try:
        listing = msgspec.json.decode(_path(server).read_bytes(), type=Listing)
    except (OSError, msgspec.DecodeError):
        return None
    return listing if all(map(is_description, listing)) else None


def store(server: Server, listing: Listing, credentials: Credentials) -> None:
    content = msgspec.json.encode(listing)
    if credentials.found_in(content):
        return
    with suppress(OSError):  # Without a cache, things are only slower.
        write_whole(_path(server), content, private=True, sync=False)


def _path(server: Server) -> Path:
    settings = [server.command, server.args, server.env, server.cwd, server.url, server.headers]
    digest = hashlib.sha256(json.dumps(settings).encode()).hexdigest()[:32]
    return user_folder("cache") / "tools" / f"{digest}.json"
