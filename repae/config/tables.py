"""How a user's table is read and turned into 0/1."""

from repae.config.base import Name, Section, UserPath


class Matrix(Section):
    name: Name
    table: UserPath
    labels: UserPath | None = None
