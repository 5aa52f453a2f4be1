"""Resolves the names that users type or paste to GPUs and revisions."""
