"""Copies a built site into the user's folder, replacing only the files of an earlier build."""

import hashlib
from contextlib import suppress
from pathlib import Path, PurePosixPath
from zipfile import BadZipFile, ZipFile

from device_tables import InputError
from gensim.output.wording import listed
from gensim.system.saving import check_writable, has_content, save

ARCHIVE = "packages.zip"
"""The file name of the site's zipped Python packages.

The archive also contains an unedited copy of each script and style sheet.
"""
_STATIC = PurePosixPath("gensim/web/static")
_CHECKSUM = b"<!-- gensim checksum: "


def install_site(draft: Path, folder: Path) -> None:
    """Copies every file of `draft` into `folder`, or raises InputError before writing any file."""
    site = {
        path.relative_to(draft).as_posix(): path.read_bytes()
        for path in sorted(draft.rglob("*"))
        if path.is_file()
    }
    site["index.html"] = _with_checksum(site["index.html"])
    earlier_static_files = _static_files_in(folder / ARCHIVE)
    if user_files := [
        name
        for name, content in site.items()
        if has_content(folder / name)
        and (existing := (folder / name).read_bytes()) != content
        and not _is_from_earlier_build(name, existing, earlier_static_files)
    ]:
        raise InputError(
            f"{folder}: the site would replace {listed(user_files)}, which gensim did not write or "
            "which you have edited. Choose another folder, such as a new subfolder"
        )
    for name in site:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        check_writable(folder / name)
    # Write the archive last, so that after an interruption it still identifies the old files.
    for name in sorted(site, key=lambda name: name == ARCHIVE):
        save(folder / name, site[name])


def _static_files_in(archive: Path) -> dict[str, bytes]:
    """Returns the scripts and style sheets in an earlier build's archive, if the archive exists."""
    with suppress(OSError, BadZipFile), ZipFile(archive) as packed:
        paths = map(PurePosixPath, packed.namelist())
        return {path.name: packed.read(str(path)) for path in paths if path.parent == _STATIC}
    return {}


def _is_from_earlier_build(name: str, content: bytes, static_files: dict[str, bytes]) -> bool:
    if not static_files:
        return False
    if name == "index.html":
        page, has_checksum, _ = content.partition(_CHECKSUM)
        if has_checksum:
            return content == _with_checksum(page)
        return b"data-downloads=" in content and ARCHIVE.encode() in content
    return name == ARCHIVE or name.startswith("pyodide/") or static_files.get(name) == content


def _with_checksum(page: bytes) -> bytes:
    """Appends a checksum comment, so that the next build can detect edits to the page."""
    return page + _CHECKSUM + hashlib.sha256(page).hexdigest().encode() + b" -->\n"
