"""Runs users' programs: a session answers their calls, and an outcome gives the exit status."""
