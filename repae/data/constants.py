"""What the config must know of the data too. Loads no library, so the config stays light."""

from typing import Literal

Kind = Literal["protein", "binary"]

IDENTITY = 0.8  # rows this alike are neighbours
MAX_TRAITS = 400  # of a cohort: ten million triples
SMALLEST_GROUP = 5  # no result describes fewer people, since they could be told apart
