"""Builds the calculator's static site from the installed packages, and from Pyodide."""

import json
import re
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import files
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import device_tables
import gensim
from device_tables import GensimError, gpus, identities, revisions
from device_tables.names.revisions import LAST_RELEASE
from gensim.system.optional import require

from .answers import LAUNCH_PARTS, answer
from .form import LABELS, address
from .installing import ARCHIVE, install_site
from .rendering import render

HERE = Path(__file__).resolve().parent
PYODIDE = "pyodide@314.0.8"
PYODIDE_FILES = (
    "pyodide.mjs",
    "pyodide.asm.mjs",
    "pyodide.asm.wasm",
    "python_stdlib.zip",
    "pyodide-lock.json",
)
DEPENDENCIES = ("attrs", "jinja2", "markupsafe", "platformdirs", "tabulate", "tqdm")
"""Those that the views import."""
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


def from_npm(package: str, names: Sequence[str], folder: Path) -> None:
    """Fetches those files of an npm package into the folder. Nothing of it is run."""
    if not (npm := shutil.which("npm")):
        raise GensimError(
            f"this needs npm, to fetch {package}: install Node.js, such as Debian's package npm"
        )
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        command = [npm, "pack", "--ignore-scripts", package]
        done = subprocess.run(
            command, cwd=scratch, capture_output=True, text=True, errors="replace"
        )
        if done.returncode:
            raise GensimError(f"`npm pack {package}` failed:\n{done.stderr.strip()[-1500:]}")
        with tarfile.open(Path(scratch, done.stdout.split()[-1])) as members:
            for name in names:
                content = members.extractfile(f"package/{name}")
                assert content
                (folder / name).write_bytes(content.read())


def _installed_files() -> Iterator[tuple[Path, Path]]:
    """Gives each file of gensim and of what the views import, with its name in site-packages."""
    for package in (gensim, device_tables):
        root = Path(package.__path__[0])
        yield from ((path, path.relative_to(root.parent)) for path in sorted(root.rglob("*")))
    for name in DEPENDENCIES:
        yield from ((Path(file.locate()), Path(file)) for file in files(name) or ())


def pack_python(archive: Path) -> None:
    """Zips the Python that the page runs, with its licences.

    What is compiled is for this machine, and is left out.
    """
    with ZipFile(archive, "w", ZIP_DEFLATED, strict_timestamps=False) as packed:
        for path, name in _installed_files():
            if (
                path.is_file()
                and path.suffix not in (".pyc", ".so", ".pyd")
                and ".." not in name.parts
            ):
                packed.write(path, name)


def _glossary() -> list[tuple[str, str]]:
    """Gives the rows of the manual's glossary, without their Markdown."""
    text = (HERE / "glossary.md").read_text(encoding="utf-8")
    _heading, *rows = re.findall(r"^\| (.+?) \| (.+) \|$", text, re.MULTILINE)
    return [(words, re.sub(r"`|\[|\]\(.*?\)", "", meaning)) for words, meaning in rows]


def first_page(downloads: Mapping[str, int]) -> str:
    """Gives index.html, with the first example's answer to read while the simulator loads.

    `downloads` has the size of each of the simulator's files.
    """
    products = sorted({product for identity in identities() for product in identity.products})
    return render(
        "index.html",
        first=FIRST,
        labels=LABELS,
        downloads=json.dumps(downloads),
        parts={part: json.loads(answer(address(FIRST), "", part))["html"] for part in LAUNCH_PARTS},
        devices=[*gpus(), *products],
        revisions=revisions(),
        default_driver=LAST_RELEASE,
        examples={name: address(form) for name, form in EXAMPLES.items()},
        glossary=_glossary(),
    )


def build(folder: Path) -> None:
    """Writes the whole site into a folder. It changes nothing if that would replace other work."""
    if folder.resolve().is_relative_to(HERE.parent):
        raise GensimError("the folder must be outside gensim's own")
    require("jinja2", extra="web")
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch)
        from_npm(PYODIDE, PYODIDE_FILES, draft / "pyodide")
        pack_python(draft / ARCHIVE)
        for path in (HERE / "static").iterdir():
            shutil.copyfile(path, draft / path.name)
        names = ["worker.js", ARCHIVE, *(f"pyodide/{name}" for name in PYODIDE_FILES)]
        page = first_page({name: (draft / name).stat().st_size for name in names})
        (draft / "index.html").write_text(page, encoding="utf-8")
        install_site(draft, folder)
