"""Restricted Boltzmann machines on binary traits."""
