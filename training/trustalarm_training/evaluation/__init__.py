"""Measures of a model on labelled chains, beside trivial baselines."""
