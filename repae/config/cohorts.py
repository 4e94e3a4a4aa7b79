"""The data sets that RBMs train on, and how they are trained."""

from repae.config.base import Name, Section


class Cohort(Section):
    name: Name


class Ising(Section):
    name: Name


class Rbm(Section):
    pass
