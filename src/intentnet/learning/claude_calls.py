"""A call in a Claude Code transcript, as a graph would make it with DSH's tools."""

from typing import Any

import msgspec
from msgspec import Struct

from intentnet.learning.dsh_calls import called, mcp_value, shell_value, with_plain_description
from intentnet.learning.model import TraceCall
from intentnet.tools import names
from intentnet.transcripts.claude import Transcript
from intentnet.transcripts.entries import ToolResult

UNMAPPED = "claude:"
"""Begins the name of a call that no graph can make."""

# For each tool, its parameters that DSH's has too, with their names there.
_PARAMETERS = {
    "Read": {"file_path": "file_path", "offset": "offset", "limit": "limit"},
    "Write": {"file_path": "file_path", "content": "content"},
    "Edit": {each: each for each in ("file_path", "old_string", "new_string", "replace_all")},
    "Bash": {"command": "command", "description": "description", "timeout": "timeoutMs"},
    "Glob": {"pattern": "pattern", "path": "path"},
    "Grep": {"pattern": "pattern", "path": "path", "glob": "include"},
}
_FOLDER_PARAMETERS = {"Bash": "workdir", "Glob": "path", "Grep": "path"}
_WITHOUT_EFFECT = ("output_mode", "-n", "dangerouslyDisableSandbox")


class _File(Struct, rename="camel"):
    content: str
    start_line: int


class _Detail(Struct, rename="camel"):
    file: _File | None = None
    filenames: list[str] | None = None
    truncated: bool = False
    stdout: str | None = None
    stderr: str = ""
    interrupted: bool = False
    is_image: bool = False
    background_task_id: str | None = None
    persisted_output_path: str | None = None
    return_code_interpretation: str | None = None

    @property
    def has_whole_output(self) -> bool:
        """Of a command that ended with 0. Claude Code calls it no error when `grep` or `diff` gives 1."""
        is_elsewhere = self.background_task_id or self.persisted_output_path or self.is_image
        return not (is_elsewhere or self.interrupted or self.return_code_interpretation)


def claude_call(transcript: Transcript, tool: str, args: dict[str, Any], result: ToolResult) -> TraceCall:
    """`result` is the entry that `transcript` gave last."""
    ok, cwd = not result.is_error, transcript.first_cwd
    if names.split(name := names.canonical(tool)):
        return called(name, args, ok, mcp_value(result))
    given = {key: value for key, value in args.items() if key not in _WITHOUT_EFFECT and value is not False}
    if tool not in _PARAMETERS or not given.keys() <= _PARAMETERS[tool].keys():
        return called(UNMAPPED + tool, {}, ok, None)
    args = {
        _PARAMETERS[tool][key]: _relative(value, cwd) if key.endswith("path") else value
        for key, value in given.items()
    }
    # Claude Code's shell stays where `cd` took it, and DSH's begins each call anew.
    if transcript.cwd != cwd and tool in _FOLDER_PARAMETERS:
        args.setdefault(_FOLDER_PARAMETERS[tool], _relative(transcript.cwd, cwd))
    if tool == "Bash":
        args = with_plain_description(args)
    return called(f"dsh:{tool.lower()}", args, ok, _value(tool, getattr(result, "detail", None), cwd))


def _value(tool: str, given: Any, cwd: str) -> Any:
    try:
        detail = msgspec.convert(given, _Detail)
    except msgspec.ValidationError:
        return None
    if tool == "Read" and (file := detail.file):
        texts = file.content.removesuffix("\n").split("\n") if file.content else []
        numbered = enumerate(texts, file.start_line)
        return {"lines": [{"number": number, "text": text.removesuffix("\r")} for number, text in numbered]}
    if tool == "Glob" and detail.filenames is not None and not detail.truncated:
        return {"paths": [_relative(each, cwd) for each in detail.filenames]}
    if tool == "Bash" and detail.stdout is not None and detail.has_whole_output:
        # Claude Code strips the last line ending, which a graph would meet.
        return shell_value(detail.stdout and detail.stdout.removesuffix("\n") + "\n", detail.stderr)
    return None


def _relative(path: Any, cwd: str) -> Any:
    if not (cwd and isinstance(path, str)):
        return path
    return "." if path == cwd else path.removeprefix(f"{cwd}/").removeprefix(f"{cwd}\\")
