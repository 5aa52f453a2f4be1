"""Lets `python -m gensim` stand for the command."""

import sys

from .cli import main

if __name__ == "__main__":
    sys.exit(main())
