"""Importers for public sources. Each turns its files into `Example`s."""
