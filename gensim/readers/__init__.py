"""Users' files and pasted text: lists of launches, Intercept Layer logs, and bug reports."""

from .launches import read_launches
from .record import LaunchRecord

__all__ = ["LaunchRecord", "read_launches"]
