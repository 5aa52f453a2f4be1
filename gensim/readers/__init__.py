"""Users' files of launches: tables, JSON, saved runs and Intercept Layer logs."""

from .record import LaunchRecord
