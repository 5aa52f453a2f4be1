"""Users' files and pasted text: lists of launches, Intercept Layer logs, and bug reports."""

from .record import LaunchRecord

__all__ = ["LaunchRecord"]
