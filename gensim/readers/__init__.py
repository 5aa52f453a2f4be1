"""Reads launches from users' files: tables, JSON, saved runs and Intercept Layer logs."""

from .record import LaunchRecord
