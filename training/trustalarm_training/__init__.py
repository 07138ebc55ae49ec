"""Training, evaluation and labelling for trustalarm."""
