"""Reading a file that may be compressed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from xopen import xopen

from repae.errors import UserError

# xopen picks its decompressor at run time, and each has an error class of its own.
_DECOMPRESSORS = ("isal", "zlib", "lzma", "zstd")


def is_damage(error: Exception) -> bool:
    """Whether this is what reading a truncated or corrupt file raises."""
    kind = f"{type(error).__module__}.{type(error).__name__}".lower()
    return isinstance(error, EOFError | OSError) or any(name in kind for name in _DECOMPRESSORS)


def require_file(path: Path) -> None:
    if not path.is_file():
        raise UserError(f"{path}: {'not a regular file' if path.exists() else 'no such file'}")


def open_nameless(path: Path) -> IO[bytes]:
    """For xopen, which would trust a suffix: browsers unpack downloads and keep the `.gz`."""
    return os.fdopen(os.open(path, os.O_RDONLY), "rb")


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    """Open plain, gzip, bzip2, xz or zstd text. Bytes that are not UTF-8 become U+FFFD."""
    require_file(path)
    with open_nameless(path) as raw:
        try:
            with xopen(raw, "rt", threads=0, encoding="utf-8-sig", errors="replace") as text:
                yield text
        except Exception as error:
            if not is_damage(error):
                raise
            raise UserError(
                f"{path}: truncated or damaged ({error}); download or copy it again"
            ) from error
