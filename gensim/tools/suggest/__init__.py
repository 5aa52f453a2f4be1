"""Chooses a local size for a global size."""
