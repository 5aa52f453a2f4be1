"""Each picture is described once, as a `Drawing`.

Our own code makes SVG of it, and matplotlib other formats.
"""
