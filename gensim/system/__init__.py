"""Helpers for files, folders, signals, progress bars and optional packages."""
