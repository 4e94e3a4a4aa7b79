"""The one exception that users see, and lists short enough for its line."""

from collections.abc import Sequence


class UserError(Exception):
    """A mistake the user can mend: one line naming the file, the place and the remedy."""


def few(names: Sequence[str], most: int = 8) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
