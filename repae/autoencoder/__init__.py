"""Sparse autoencoders: recipes, models and the stacked trainer. No label reaches this package."""
