"""The ways to make a bundle."""
