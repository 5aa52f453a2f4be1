"""The answers of the calculator: text goes in, and HTML comes out. The page in docs/calculator only carries them."""
