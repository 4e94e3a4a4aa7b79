"""Downloaded files that runs share. A file counts only if its record's checksum matches it."""

import hashlib
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from repae.config.sources import Access
from repae.errors import UserError
from repae.files import atomic, read_json, write_json
from repae.progress import log

Record = dict[str, Any]  # where a file came from
_FOR_EVER = 36_500  # days; far more would reach back past the year 1


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def oldest_fresh(access: Access) -> str:
    """What changes upstream is stale if it was fetched at or before this time."""
    age = timedelta(min(access.max_age_days, _FOR_EVER))
    return (datetime.now(UTC) - age).isoformat(timespec="seconds")


def beside(path: Path, suffix: str) -> Path:
    return path.with_name(path.name + suffix)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other processes off `path`. The system frees the lock of one that dies."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(beside(path, ".lock"))
    try:
        lock.acquire(timeout=2)
    except Timeout:
        log.info("waiting for another job's download (%s)", path.name)
        lock.acquire(poll_interval=0.5)
    try:
        yield
    finally:
        lock.release()


def not_cached(what: str, access: Access, remedy: str) -> UserError:
    return UserError(
        f"{what}: not in the cache ({access.cache}), and the config says `taxonomy: online: "
        f"false`; run once with `online: true`, or {remedy}"
    )


@dataclass(frozen=True)
class Entry:
    """One file of the cache. Use it only under a lock."""

    path: Path

    def record(self) -> Record | None:
        """None if the file is absent, unfinished or damaged."""
        try:
            record = read_json(beside(self.path, ".json"))
            return record if record["sha256"] == sha256(self.path) else None
        except (FileNotFoundError, ValueError, KeyError):
            return None

    def keep(self, file: Path, source: Record) -> Record:
        """Move a file that has passed its checks into the cache."""
        record = source | {"sha256": sha256(file), "bytes": file.stat().st_size, "date": now()}
        file.replace(self.path)
        write_json(beside(self.path, ".json"), record)
        return record

    def fill(self, fetch: Callable[[Path], Record]) -> Record:
        """Keep what `fetch` writes to the path that it is given, unless it raises."""
        # A fixed name, so that what a killed download leaves is overwritten.
        partial = beside(self.path, ".partial")
        try:
            return self.keep(partial, fetch(partial))
        finally:
            partial.unlink(missing_ok=True)

    def copy_to(self, target: Path) -> None:
        with atomic(target) as scratch:
            shutil.copyfile(self.path, scratch)


def cached_file(
    url: str, access: Access, target: Path, fetch: Callable[[Path], Record], *, changes: bool
) -> Record:
    """Copy a taxonomy file from the cache, fetching it first if it is absent or stale."""
    entry = Entry(access.cached(url))
    with locked(entry.path):
        record = entry.record()
        if not record and not access.online:
            raise not_cached(url, access, "give a local file under `taxonomy:`")
        if not record or (changes and access.online and record["date"] <= oldest_fresh(access)):
            record = entry.fill(lambda partial: {"url": url, **fetch(partial)})
        entry.copy_to(target)
    return record


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
