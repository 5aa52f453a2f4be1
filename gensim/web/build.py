"""Builds the calculator's static site into a folder, and with --serve also serves it on this machine."""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from string import Template

from device_tables import GensimError, gpus, identities, revisions
from device_tables.revision_names import LAST_RELEASE
from gensim.output.markup import Markup, markup_of, tag

from .answers import LAUNCH_PARTS, answer
from .form import address

HERE = Path(__file__).resolve().parent
PYODIDE = "pyodide@314.0.8"
PYODIDE_FILES = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip", "pyodide-lock.json")
OWN_FILES = ("early.js", "page.js", "worker.js", "page.css")
FIRST = {"device": "HD 4600", "global": "1920x1080", "local": "16x16"}
EXAMPLES = {
    "The stripe": FIRST,
    "The lost half of 2014": {
        "device": "ivb-gt2",
        "driver": "0.9",
        "simd": "8",
        "slm": "no",
        "global": "2048",
        "local": "1024",
    },
    "Bay Trail's limit": {"device": "byt", "global": "1024x1024", "local": "32x16"},
    "Idle lanes": {"device": "HD 520", "global": "1000x1000", "local": "5x4"},
}


def output_of(command: Sequence[str], folder: Path) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise GensimError(f"`{' '.join(command)}` failed:\n{done.stderr.strip()[-1500:]}")
    return done.stdout


def from_npm(package: str, names: Sequence[str], folder: Path) -> None:
    """Only those files of the package. Nothing of it is run."""
    if not (npm := shutil.which("npm")):
        raise GensimError(f"this needs npm, to fetch {package}: install Node.js, such as Debian's package npm")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        tarball = output_of([npm, "pack", "--ignore-scripts", package], Path(scratch)).split()[-1]
        with tarfile.open(Path(scratch, tarball)) as members:
            for name in names:
                content = members.extractfile(f"package/{name}")
                assert content
                (folder / name).write_bytes(content.read())


def build_wheels(folder: Path) -> None:
    """Ours and its dependencies'. One that is compiled is for an older Python than Pyodide's, and is left out."""
    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        output_of([sys.executable, "-m", "pip", "wheel", "--wheel-dir", scratch, str(HERE.parents[1])], Path(scratch))
        wheels = sorted(Path(scratch).glob("*-none-any.whl"))
        for wheel in wheels:
            shutil.copyfile(wheel, folder / wheel.name)
    (folder / "list.json").write_text(json.dumps([wheel.name for wheel in wheels]))


def glossary() -> Markup:
    """The manual's, without its Markdown."""
    rows = re.findall(r"^\| (.+?) \| (.+) \|$", (HERE.parent / "glossary.md").read_text(encoding="utf-8"), re.MULTILINE)
    return markup_of(
        *(
            tag(
                "div",
                tag("dt", words),
                tag("dd", re.sub(r"`|\[|\]\(.*?\)", "", meaning)),
                id=f"word-{re.split('[, ]', words)[0].lower()}",
            )
            for words, meaning in rows[1:]
        )
    )


def first_page() -> str:
    """With the answer to the first example in it, so that it is whole before the simulator has loaded."""
    products = sorted({product for identity in identities() for product in identity.products})
    drivers = [tag("option", each.label, value=each.name) for each in reversed(revisions())]
    return Template((HERE / "index.html").read_text(encoding="utf-8")).substitute(
        {part: json.loads(answer(address(FIRST), "", part))["html"] for part in LAUNCH_PARTS},
        **{f"first_{name}": markup_of(value) for name, value in FIRST.items()},
        devices=markup_of(*(tag("option", value=name) for name in (*gpus(), *products))),
        drivers=markup_of(tag("option", f"{LAST_RELEASE} (default)", value=""), *drivers),
        examples=markup_of(*(tag("a", name, href=address(form)) for name, form in EXAMPLES.items())),
        glossary=glossary(),
    )


def build(folder: Path) -> None:
    if folder.resolve() == HERE:
        raise GensimError("the folder must be another than the one with the page's own sources")
    from_npm(PYODIDE, PYODIDE_FILES, folder / "pyodide")
    build_wheels(folder / "wheels")
    for name in OWN_FILES:
        shutil.copyfile(HERE / name, folder / name)
    (folder / "index.html").write_text(first_page(), encoding="utf-8")


class QuietHandler(SimpleHTTPRequestHandler):
    def handle(self) -> None:
        with suppress(ConnectionError):  # A browser drops its downloads when the page is left or reloaded.
            super().handle()

    def log_message(self, *_: object, **__: object) -> None:
        pass


def server_for(folder: Path, port: int) -> ThreadingHTTPServer:
    QuietHandler.extensions_map |= {".js": "text/javascript", ".mjs": "text/javascript", ".wasm": "application/wasm"}
    return ThreadingHTTPServer(("127.0.0.1", port), partial(QuietHandler, directory=str(folder)))


def main(words: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="it is made if need be; its other files are left")
    parser.add_argument("--serve", action="store_true", help="serve it on 127.0.0.1 until Ctrl-C")
    parser.add_argument("--port", type=int, default=8000, help="0 for any free one (default: 8000)")
    args = parser.parse_args(words)
    try:
        build(args.folder)
        print(f"The site is in {args.folder}.")
        if args.serve:
            with server_for(args.folder, args.port) as server, suppress(KeyboardInterrupt):
                print(f"Open http://127.0.0.1:{server.server_port}/ in a browser. Ctrl-C ends this.", flush=True)
                server.serve_forever()
    except (GensimError, OSError, OverflowError) as error:
        print(f"build.py: error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
