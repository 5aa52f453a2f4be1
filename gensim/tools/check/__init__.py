"""Judges an application's launches on many GPUs."""
