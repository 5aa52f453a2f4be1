"""The answers of the calculator: text goes in, and HTML comes out. The page in gensim/web/static only carries them."""
