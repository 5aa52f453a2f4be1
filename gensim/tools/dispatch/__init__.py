"""Follows one launch, or one walker, down to its threads and lanes."""
