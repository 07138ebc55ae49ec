"""One module for each agent framework. Each checks a model's turn before its tools run."""
