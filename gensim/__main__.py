"""Runs the gensim command line for `python -m gensim`."""

import sys

from .cli import main

if __name__ == "__main__":
    sys.exit(main())
