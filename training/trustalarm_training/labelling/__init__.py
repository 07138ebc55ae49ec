"""Step labels for traces, from an ensemble of judges."""
