"""Builds the calculator's static site from the installed Python packages and Pyodide."""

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
from gensim.system.optional import require

from .answers import LAUNCH_PARTS, answer
from .form import LABELS, query_string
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
DEPENDENCIES = "attrs cattrs jinja2 markupsafe platformdirs tabulate tqdm typing_extensions".split()
"""The third-party packages that the page's Python code imports."""
DEFAULT_FORM = {"device": "HD 4600", "global": "1920x1080", "local": "16x16"}
EXAMPLES = {
    "Lost stripe of pixels": DEFAULT_FORM,
    "Half the work-items lost (2014)": {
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
    """Downloads the named files of an npm package into `folder`, without running its scripts."""
    if not (npm := shutil.which("npm")):
        raise GensimError(
            f"npm is needed to download {package}. Install Node.js and npm (on Debian, the "
            "package npm)"
        )
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        command = [npm, "pack", "--ignore-scripts", package]
        result = subprocess.run(
            command, cwd=scratch, capture_output=True, text=True, errors="replace"
        )
        if result.returncode:
            raise GensimError(f"`npm pack {package}` failed:\n{result.stderr.strip()[-1500:]}")
        with tarfile.open(Path(scratch, result.stdout.split()[-1])) as members:
            for name in names:
                content = members.extractfile(f"package/{name}")
                assert content
                (folder / name).write_bytes(content.read())


def _installed_files() -> Iterator[tuple[Path, Path]]:
    """Yields each file of gensim and its dependencies, with its path relative to site-packages."""
    for package in (gensim, device_tables):
        root = Path(package.__path__[0])
        yield from ((path, path.relative_to(root.parent)) for path in sorted(root.rglob("*")))
    for name in DEPENDENCIES:
        yield from ((Path(file.locate()), Path(file)) for file in files(name) or ())


def pack_python(archive: Path) -> None:
    """Zips the Python packages that the page runs, together with their licences.

    Compiled files are left out, because they were built for this machine and not for the browser.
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
    """Returns the (term, meaning) rows of docs/glossary.md, with the Markdown markup removed."""
    text = (HERE / "glossary.md").read_text(encoding="utf-8")
    _heading, *rows = re.findall(r"^\| (.+?) \| (.+) \|$", text, re.MULTILINE)
    return [(term, re.sub(r"`|\[|\]\(.*?\)", "", meaning)) for term, meaning in rows]


def first_page(downloads: Mapping[str, int]) -> str:
    """Renders index.html, with a ready-made answer to show while the simulator loads.

    `downloads` maps each file that the page must download to its size in bytes.
    """
    products = sorted({product for identity in identities() for product in identity.products})
    return render(
        "index.html",
        default_form=DEFAULT_FORM,
        labels=LABELS,
        downloads=json.dumps(downloads),
        parts={
            part: json.loads(answer(query_string(DEFAULT_FORM), "", part))["html"]
            for part in LAUNCH_PARTS
        },
        devices=[*gpus(), *products],
        revisions=revisions(),
        examples={name: query_string(form) for name, form in EXAMPLES.items()},
        glossary=_glossary(),
    )


def build(folder: Path) -> None:
    """Builds the site in `folder`.

    Raises InputError, and changes nothing, if the site would replace any of the user's files.
    """
    if folder.resolve().is_relative_to(HERE.parent):
        raise GensimError("the output folder must be outside the gensim package's folder")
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
