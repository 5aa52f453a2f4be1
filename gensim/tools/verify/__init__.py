"""Proves that no local size which a driver accepts loses a work-item."""
