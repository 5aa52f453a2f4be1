"""Builds gensim's web calculator as a static site and, with --serve, serves it on this machine."""

import argparse
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from device_tables import GensimError

from .build import build
from .serving import server_for


def main(argv: Sequence[str] | None = None) -> int:
    """Runs `python -m gensim.web` and returns the exit status."""
    parser = argparse.ArgumentParser(prog="python -m gensim.web", description=__doc__)
    parser.add_argument(
        "folder",
        type=Path,
        metavar="FOLDER",
        help="the output folder, which is created if necessary; only files from an earlier build "
        "are replaced",
    )
    parser.add_argument(
        "--serve", action="store_true", help="serve the site on 127.0.0.1 until you press Ctrl-C"
    )
    parser.add_argument(
        "--port",
        type=int,
        default=8000,
        help="the port for --serve, or 0 for any free port (default: 8000)",
    )
    args = parser.parse_args(argv)
    try:
        build(args.folder)
        print(f"The site was built in {args.folder}.")
        if args.serve:
            with server_for(args.folder, args.port) as server, suppress(KeyboardInterrupt):
                print(
                    f"Open http://127.0.0.1:{server.server_port}/ in a browser. "
                    "Press Ctrl-C to stop the server.",
                    flush=True,
                )
                server.serve_forever()
    except (GensimError, OSError, OverflowError) as error:
        print(f"gensim: error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
