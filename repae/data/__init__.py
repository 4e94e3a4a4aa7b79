"""Alignments, taxonomy, tables, splits and simulators."""
