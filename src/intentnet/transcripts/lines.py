"""The lines of a log file, plain or in zstd frames, in constant memory."""

import json
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from pathlib import Path

import msgspec

from intentnet.compression import zstd
from intentnet.problems import IntentnetError

LONGEST_LINE = 64 * 2**20
UNREADABLE = (ValueError, msgspec.DecodeError, RecursionError)
"""What decoding a line may raise."""
_CHUNK = 2**18
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


def well_formed(line: bytes) -> bytes:
    """JavaScript writes half of a surrogate pair where it cut text, and msgspec refuses that."""
    return json.dumps(json.loads(line), ensure_ascii=False).encode(errors="replace")


class Lines:
    def __init__(self, path: Path):
        self.path = path
        self.is_cut = False
        """The file ends inside a line. It is set before that line is given."""
        self.has_torn_frame = False

    def __iter__(self) -> Iterator[bytes]:
        begun = bytearray()
        for number, chunk in enumerate(self._chunks()):
            *whole, rest = (chunk if number else chunk.removeprefix(BOM_UTF8)).split(b"\n")
            if whole and begun:
                whole[0] = bytes(begun) + whole[0]
                begun.clear()
            yield from whole
            begun += rest
            if len(begun) > LONGEST_LINE:
                raise self._unreadable(f"a line is longer than {LONGEST_LINE >> 20} MB")
        if begun:
            self.is_cut = True
            yield bytes(begun)

    def _chunks(self) -> Iterator[bytes]:
        try:
            with self.path.open("rb") as file:
                if (start := file.peek(4)).startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
                    raise IntentnetError(
                        "not_utf8", "it is not UTF-8 text", "Save it as UTF-8.", file=str(self.path)
                    )
                stream = zstd.ZstdFile(file) if start.startswith(_ZSTD_MAGIC) else file
                # `read` would lose what it had gathered when it met a torn frame.
                while chunk := stream.read1(_CHUNK):
                    yield chunk
        except EOFError:
            self.has_torn_frame = True
        except zstd.ZstdError as error:
            raise self._unreadable(f"its compressed data is damaged ({error})") from None
        except OSError as error:
            raise self._unreadable(error.strerror or str(error)) from None

    def _unreadable(self, cause: str) -> IntentnetError:
        return IntentnetError("unreadable_log", f"cannot read the log: {cause}", file=str(self.path))
