"""The one exception that users see."""


class UserError(Exception):
    """A mistake the user can mend: one line naming the file, the place and the remedy."""
