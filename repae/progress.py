"""Progress lines that read well on a terminal and in a log."""

import logging
from time import monotonic

log = logging.getLogger("repae")


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h"


class Progress:
    """Logs the share done and the time left, at most once every `seconds`."""

    def __init__(self, task: str, total: float, seconds: float = 10.0) -> None:
        self.task, self.total, self.seconds = task, total, seconds
        self.done = self.skipped = 0.0
        self.started = self.reported = monotonic()

    def skip(self, amount: float) -> None:
        """Count work that an earlier run did, and that says nothing about the pace."""
        self.skipped += amount

    def advance(self, amount: float = 1) -> None:
        self.done += amount
        now = monotonic()
        if now - self.reported < self.seconds or not self.done:
            return
        self.reported = now
        finished = self.done + self.skipped
        left = (now - self.started) * max(self.total - finished, 0) / self.done
        log.info("%s: %.0f%%, %s left", self.task, 100 * finished / self.total, duration(left))
