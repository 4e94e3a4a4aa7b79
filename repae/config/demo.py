"""The simulated input files that the demo runs on."""

from repae.config.base import Section, UserPath


class DemoInputs(Section):
    folder: UserPath
