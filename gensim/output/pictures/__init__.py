"""Pictures, each described once as a format-independent `Drawing`.

gensim renders a drawing as SVG itself, and uses matplotlib for PNG and PDF.
"""
