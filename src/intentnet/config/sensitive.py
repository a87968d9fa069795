"""Which values in a config are credentials, judged by their names, places and looks."""

import os
import re
from base64 import b64encode
from collections.abc import Iterable, Mapping
from urllib.parse import unquote, unquote_plus

from intentnet.config.model import Config, Server
from intentnet.config.settings import Settings
from intentnet.credentials import SHORTEST_SECRET, Credentials, Secret

_SHORTEST_RANDOM = 16
_SHORTEST_PRIVATE = 4
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SECRET_WORD = re.compile(
    r".*(?:key|token|secret|password|passwd|passphrase|credential|cookie)s?"
    r"|o?auth|authorization|authentication|bearer|jwt|pass|pwd|pat|sig|signature"
)
# A name that ends in one of these is about a secret at most, as in KEY_FILE, or holds a public hash.
_ORDINARY_WORD = re.compile(
    r"file|path|dir|folder|url|uri|endpoint|host|mode|type|method|provider|name|user|username|limit"
    r"|id|commit|sha|rev|revision|ref|hash|digest|checksum|version|model|tenant|region|branch"
)
_TOKEN = re.compile(r"[A-Za-z0-9_+=-][A-Za-z0-9_+=/.~-]*")
# Where a digit meets a letter, or a capital starts no word.
_IRREGULARITY = re.compile(r"[0-9](?=[A-Za-z])|[A-Za-z](?=[0-9])|[a-z](?=[A-Z](?![a-z]{2}))")
_AFTER_SCHEME = re.compile(r"(?:bearer|basic|token|api-?key) +(\S+)", re.IGNORECASE)
_URL = re.compile(
    r"://(?:(?P<user>[^\s:/?#]*)(?::(?P<password>[^\s/?#]*))?@)?[^\s/?#]*(?P<path>[^\s?#]*)(?:\?(?P<query>[^\s#]*))?"
)
_NAMED_ARGUMENT = re.compile(r"-*(?P<name>[\w.-]+)(?:=|:(?!//) *)(?P<value>.+)", re.DOTALL)


def find_credentials(
    servers: Iterable[Server], settings: Settings | Config, environment: Mapping[str, str]
) -> Credentials:
    finder, llm = _Finder(), settings.llm
    for server in servers:
        finder.read_server(server)
    finder.read_urls("llm.baseUrl", llm.base_url or "", is_endpoint=True)
    finder.add_secret("llm.apiKey", environment.get(llm.api_key_env or "", ""))
    if temporal := settings.executor.temporal:
        finder.add_secret("temporal.apiKey", environment.get(temporal.api_key_env or "", ""))
        finder.read_urls("temporal.storage", temporal.storage or "")
    return Credentials(finder.secrets.values(), finder.private)


class _Finder:
    def __init__(self) -> None:
        self.secrets: dict[str, Secret] = {}
        self.private: list[str] = []

    def read_server(self, server: Server) -> None:
        self.read_urls(f"{server.name}.url", server.url, is_endpoint=True)
        for name, value in server.headers.items():
            self._add_private(value, f"{name}: ")
            self._read_setting(f"{server.name}.headers.{name}", name, value)
        for name, value in server.env.items():
            self._read_setting(f"{server.name}.env.{name}", name, value)
        for index, (before, argument) in enumerate(zip(["", *server.args], server.args, strict=False)):
            label = f"{server.name}.args.{index}"
            if named := _NAMED_ARGUMENT.fullmatch(argument):
                self._read_setting(label, named["name"], named["value"], by_looks=False)
            else:
                follows_option = before.startswith("-") and "=" not in before and not argument.startswith("-")
                self._read_setting(label, before if follows_option else "", argument, by_looks=False)
        for name, value in server.variables.items():
            self._read_setting(f"{server.name}.variables.{name}", name, value, by_looks=False)

    def read_urls(self, label: str, text: str, *, is_endpoint: bool = False) -> None:
        """A URL in `env` or `args` often names what the tools work on, so less of it is hidden."""
        for url in _URL.finditer(text):
            user, password = unquote(url["user"] or ""), unquote(url["password"] or "")
            self.add_secret(f"{label}.password", password)
            if (url["password"] or "") != password:
                self.add_secret(f"{label}.password.written", url["password"])
            if _looks_random(user):
                self.add_secret(f"{label}.user", user)
            if is_endpoint and (user or password):
                self._add_private(user, "//")
                self.private.append(b64encode(os.fsencode(f"{user}:{password}")).decode())
            for pair in filter(None, (url["query"] or "").split("&")):
                name, written = pair.split("=", 1) if "=" in pair else ("", pair)
                if is_endpoint:
                    self._add_private(written, f"{name}=")
                    self._add_private(unquote_plus(written), f"{name}=")
                self._read_setting(f"{label}.query.{name}", name, unquote(written))
            if is_endpoint:
                self._read_path(label, url["path"].split("/"))

    def add_secret(self, label: str, value: str, *, may_be_public: bool = False) -> None:
        value = value.strip()
        if len(value) < SHORTEST_SECRET:
            self._add_private(value, ":")
            return
        while label in self.secrets and self.secrets[label].value != value:
            label += "+"
        self.secrets[label] = Secret(label, value, strong=_looks_random(value) and not may_be_public)
        # A log shows a private key one line at a time.
        self.private += [line for line in value.splitlines() if len(line) >= _SHORTEST_RANDOM]

    def _read_path(self, label: str, segments: list[str]) -> None:
        for index, (before, segment) in enumerate(zip(["", *segments], segments, strict=False)):
            if _looks_random(segment):
                self.add_secret(f"{label}.path.{index}", segment, may_be_public=True)
            elif len(segment) >= (SHORTEST_SECRET if _is_secret_name(before) else _SHORTEST_RANDOM):
                self.private.append(segment)

    def _read_setting(self, label: str, name: str, value: str, *, by_looks: bool = True) -> None:
        if "://" in value:
            self.read_urls(label, value)
        if token := _AFTER_SCHEME.fullmatch(value):
            self.add_secret(label, token[1])
        elif _is_secret_name(name):
            if not _is_existing_path(value):
                self.add_secret(label, value)
        elif by_looks and _looks_random(value) and not _is_ordinary_name(name):
            self.add_secret(label, value)

    def _add_private(self, value: str, lead_in: str) -> None:
        """Hiding every "1" would garble messages, so a very short value is hidden only after its lead-in."""
        if value:
            self.private.append(value if len(value) >= _SHORTEST_PRIVATE else lead_in + value)


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def _is_ordinary_name(name: str) -> bool:
    return any(map(_ORDINARY_WORD.fullmatch, _words(name)[-1:]))


def _is_secret_name(name: str) -> bool:
    return any(map(_SECRET_WORD.fullmatch, _words(name))) and not _is_ordinary_name(name)


def _is_existing_path(value: str) -> bool:
    # Unlike Path.exists, this does not raise for a value that is too long to be a file name.
    return os.path.isabs(value) and os.path.exists(value)  # noqa: PTH110, PTH117


def _looks_random(value: str) -> bool:
    if len(value) < _SHORTEST_RANDOM or not _TOKEN.fullmatch(value):
        return False
    return len(_IRREGULARITY.findall(value)) >= max(4, len(value) // 8)
