"""Training state saved at intervals, so that a killed job goes on where it was."""

import hashlib
import os
import time
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from repae.files import atomic
from repae.progress import log

_VERSION = 1  # raise it when a trainer's saved state changes meaning


def fingerprint(*parts: object) -> str:
    """A digest of everything a run depends on: arrays by content, the rest by `repr`."""
    digest = hashlib.sha256()
    for part in (_VERSION, *parts):
        if isinstance(part, np.ndarray):
            digest.update(repr((part.shape, part.dtype)).encode())
            digest.update(np.ascontiguousarray(part).data)
        else:
            digest.update(repr(part).encode())
    return digest.hexdigest()


def _threads() -> str:
    return os.environ.get("OMP_NUM_THREADS", "all")


class Checkpoint:
    """One file of named arrays. It is a zip archive, whose checksums reveal damage."""

    def __init__(self, path: Path, seconds: float) -> None:
        self.path, self.seconds = path, seconds
        self.saved = time.monotonic()

    def due(self) -> bool:
        return time.monotonic() - self.saved >= self.seconds

    def save(self, run: str, arrays: Mapping[str, Any]) -> None:
        """Store `arrays` for the run with this fingerprint. A full disk does not stop training."""
        try:
            with atomic(self.path) as scratch, scratch.open("wb") as stream:
                # The fingerprint goes last: damage to a zip's index can hide the entries after it.
                np.savez(stream, **arrays, threads=_threads(), fingerprint=run)
                stream.flush()
                os.fsync(stream.fileno())  # or a node's crash could leave it empty
        except OSError as error:
            log.warning("%s: checkpoint not written (%s)", self.path, error.strerror)
        self.saved = time.monotonic()

    def load(self, run: str) -> dict[str, np.ndarray] | None:
        """The arrays saved for this fingerprint, or None if there are none to trust."""
        self._discard_scratch()
        if not self.path.exists():
            return None
        try:
            with self.path.open("rb") as stream, np.load(stream) as stored:
                if stored.zip.testzip():  # a damaged shape would stop NumPy short of the checksum
                    raise zipfile.BadZipFile
                arrays = dict(stored)
            matches, threads = arrays.pop("fingerprint") == run, arrays.pop("threads")
        except (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile):
            log.warning("%s: damaged checkpoint; starting afresh", self.path)
            return None
        if not matches:
            log.info("%s: checkpoint of other data or settings; starting afresh", self.path)
            return None
        log.info("%s: resuming", self.path)
        if threads != _threads():
            log.warning(
                "%s: begun with %s threads, now %s; rounding may differ from an unbroken run's",
                *(self.path, threads, _threads()),
            )
        return arrays

    def discard(self) -> None:
        self.path.unlink(missing_ok=True)

    def _discard_scratch(self) -> None:
        """Remove the half-written copies that kills left behind."""
        for path in self.path.parent.glob(f".*.{self.path.name}"):
            path.unlink(missing_ok=True)
