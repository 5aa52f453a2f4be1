"""Builds the calculator's static site into a folder, and with --serve also serves it here."""

import argparse
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from device_tables import GensimError

from .build import build
from .serving import server_for


def main(words: Sequence[str] | None = None) -> int:
    """Runs the command line, and gives its exit status."""
    parser = argparse.ArgumentParser(prog="python -m gensim.web", description=__doc__)
    parser.add_argument(
        "folder",
        type=Path,
        metavar="FOLDER",
        help="it is created if necessary; only the files of an earlier build are replaced",
    )
    parser.add_argument("--serve", action="store_true", help="serve it on 127.0.0.1 until Ctrl-C")
    parser.add_argument("--port", type=int, default=8000, help="0 for any free one (default: 8000)")
    args = parser.parse_args(words)
    try:
        build(args.folder)
        print(f"The site is in {args.folder}.")
        if args.serve:
            with server_for(args.folder, args.port) as server, suppress(KeyboardInterrupt):
                print(
                    f"Open http://127.0.0.1:{server.server_port}/ in a browser. Ctrl-C ends this.",
                    flush=True,
                )
                server.serve_forever()
    except (GensimError, OSError, OverflowError) as error:
        print(f"gensim: error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
