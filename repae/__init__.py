"""Replicated sparse autoencoders for protein families, and RBMs for binary traits."""
