"""The thresholds behind the unit cards, which the report quotes."""

from repae.data import constants

SAMPLE_ROWS = constants.SAMPLE_ROWS  # of each of train and test
FEWEST_MEMBERS = 10  # distinct rows, and as many outside the unit
LEAST_CONTRAST = 0.3  # in the frequency of a residue, between members and the other rows
LEAST_DRAWN = 0.1  # smaller contrasts are left out of a logo
LEAST_LISTED = 0.3  # a label's correlation with a unit on training rows, to be on its card
TRACKS = 0.5  # a held-out correlation from which a unit is said to track a label
FEWEST_TEST_ROWS = 5  # of a label, for that correlation to be quoted without a warning
SAME = 0.9  # the correlation from which a unit repeats one on an earlier card
RECURS = 0.7  # a unit's correlation with its partner under another seed
