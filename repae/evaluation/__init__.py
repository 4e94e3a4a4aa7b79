"""Choosing the sparsity, and scoring codes against labels, planted truth and baselines."""
