"""The largest cohort that is accepted. Imports nothing, so that the config can check it too."""

MAX_TRAITS = 400  # ten million triples
MAX_LEVELS = 100  # of one covariate
