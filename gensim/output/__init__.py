"""Blocks, formats and drawing. It knows no tool."""
