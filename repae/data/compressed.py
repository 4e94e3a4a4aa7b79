"""Reading a text file that may be compressed."""

import lzma
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from xopen import xopen

from repae.errors import UserError


def _unreadable(error: Exception) -> bool:
    # xopen picks its decompressor at run time, and each has an error class of its own.
    library = type(error).__module__.lower()
    return isinstance(error, EOFError | OSError | zlib.error | lzma.LZMAError) or any(
        name in library for name in ("isal", "zlib", "zstd")
    )


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    """Open plain, gzip, bzip2, xz or zstd text. Bytes that are not UTF-8 become U+FFFD."""
    if not path.is_file():
        raise UserError(f"{path}: {'not a regular file' if path.exists() else 'no such file'}")
    # Given a name, xopen trusts its suffix, but browsers unpack downloads and keep the `.gz`.
    with os.fdopen(os.open(path, os.O_RDONLY), "rb") as nameless:
        try:
            with xopen(nameless, "rt", threads=0, encoding="utf-8-sig", errors="replace") as text:
                yield text
        except Exception as error:
            if not _unreadable(error):
                raise
            raise UserError(
                f"{path}: truncated or damaged ({error}); download or copy it again"
            ) from error
