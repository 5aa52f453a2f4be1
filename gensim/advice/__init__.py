"""Explains the result of a launch or a call, and suggests workarounds."""
