"""Holds the model against a real machine: the probes, the saved file and the comparison."""
