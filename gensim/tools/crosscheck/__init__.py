"""Holds the model against a real machine: the probes, their timing, the saved file and the
comparison.
"""
