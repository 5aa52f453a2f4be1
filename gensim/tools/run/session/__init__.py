"""Answers a program's OpenCL calls as one revision of Beignet would on one GPU."""
