"""What the config must know of the data too. Imports nothing, so that the config stays light."""

IDENTITY = 0.8  # rows this alike are neighbours
MAX_TRAITS = 400  # of a cohort: ten million triples
