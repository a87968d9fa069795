"""The lines of a log file, plain or in zstd frames, in constant memory."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path

from intentnet.compression import zstd
from intentnet.problems import IntentnetError

LONGEST_LINE = 64 * 2**20
_CHUNK = 2**18
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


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
                stream = zstd.ZstdFile(file) if file.peek(4).startswith(_ZSTD_MAGIC) else file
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
