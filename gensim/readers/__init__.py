"""Users' files: launch lists, Intercept Layer logs, clinfo dumps and saved cross-checks."""

from .launches import read_launches
from .record import LaunchRecord

__all__ = ["LaunchRecord", "read_launches"]
