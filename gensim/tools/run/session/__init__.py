"""Answers a program's calls as one GPU under one Beignet would."""
