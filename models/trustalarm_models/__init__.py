"""The model bundles that ship with trustalarm."""
