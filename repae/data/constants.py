"""What the config must know of the data too. Loads no library, so the config stays light."""

from typing import Literal

Kind = Literal["protein", "binary"]

IDENTITY = 0.8  # rows this alike are neighbours
MAX_TRAITS = 400  # of a cohort: ten million triples
SMALLEST_GROUP = 5  # no result describes fewer people, since they could be told apart
SAMPLE_ROWS = 20_000  # of a part, for units' activity and cards
BASELINE_ROWS = 12_000  # that baselines learn from: Ward's method is quadratic in this
