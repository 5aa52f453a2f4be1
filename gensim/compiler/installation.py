"""Finds Beignet's compiler, and sets up the environment that it needs."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_data_path

from device_tables import GensimError, Target
from device_tables.names.revisions import DEBIAN
from gensim.output.wording import listed

INSTALL_ADVICE = "run `gensim compiler install`, which needs no root and no GPU"
DEBIAN_FOLDER = "usr/lib/x86_64-linux-gnu/beignet"
SYSTEM_FOLDERS = (
    f"/{DEBIAN_FOLDER}",
    "/usr/lib64/beignet",
    "/usr/lib/beignet",
    "/usr/local/lib/beignet",
)
_DEBIANS_LIBRARY_BYTES = 47_502_104
_DEBIANS_LIBRARY_SHA256 = "98b03465ff08d1e06aa695f38bd540f2c7f2440e57f49fabb7878db79122ef84"


class Compiler(NamedTuple):
    """An installation of Beignet's compiler. `origin` describes how gensim found it."""

    folder: Path
    origin: str

    @property
    def library(self) -> Path:
        """The path of the compiler's shared library."""
        return self.folder / "libgbe.so"

    @property
    def is_debian_build(self) -> bool:
        """Whether the library has the size of Debian's build. `check_library` checks its hash."""
        return self.library.stat().st_size == _DEBIANS_LIBRARY_BYTES

    @property
    def identity(self) -> list[object]:
        """A cache key that changes whenever one of the compiler's files changes."""
        try:
            files = [self.library, self.folder / "beignet.bc", self.folder / "include/ocl.h"]
            files += sorted([*self.folder.glob("beignet*"), *self.folder.glob("include/*")])
            return [
                (str(file), (stat := file.stat()).st_size, stat.st_mtime_ns, stat.st_ctime_ns)
                for file in files
            ]
        except OSError as error:
            raise self.damaged(f"{error.filename} cannot be read") from None

    def check_library(self) -> None:
        """Raises GensimError if the library has the size of Debian's build but a different hash."""
        if (
            self.is_debian_build
            and hashlib.sha256(self.library.read_bytes()).hexdigest() != _DEBIANS_LIBRARY_SHA256
        ):
            raise self.damaged("its libgbe.so differs from Debian's")

    def damaged(self, symptom: str) -> GensimError:
        """Returns the error to raise when this installation is broken."""
        return GensimError(
            f"Beignet's compiler in {self.folder} is damaged or incomplete ({symptom}). "
            "To get a working compiler, run `gensim compiler install`"
        )

    def provenance_note(self, targets: Iterable[Target] = ()) -> str:
        """Returns a note that names the compiler, and warns if the targets use other revisions."""
        description = (
            f"Debian's compiler ({DEBIAN})"
            if self.is_debian_build
            else f"the compiler in {self.folder}"
        )
        other_revisions = [
            target.driver
            for target in targets
            if not (self.is_debian_build and target.driver == DEBIAN)
        ]
        caveat = (
            f". The compiler in Beignet {listed(other_revisions)} may produce different "
            "kernel properties, or reject more sources"
            if other_revisions
            else ""
        )
        note = f"Kernels are compiled by {description}{caveat}."
        if not self.is_debian_build:
            note += " With this compiler, gensim assumes that every __local argument is used."
        return note

    def link_under(self, root: Path) -> "Compiler":
        """Symlinks the compiler into `root` at Debian's path, and returns the linked compiler.

        The precompiled headers refer to that path.
        """
        folder = root / DEBIAN_FOLDER
        folder.parent.mkdir(parents=True)
        folder.symlink_to(self.folder)
        return self._replace(folder=folder)

    def environment(self, precompiled: bool = False) -> dict[str, str]:
        """Returns the environment variables that locate the compiler's headers and built-ins."""
        # If the precompiled header does not exist, the compiler reads the plain headers.
        stem = "beignet" if precompiled else "absent"
        return {
            "OCL_BITCODE_LIB_PATH": str(self.folder / "beignet.bc"),
            "OCL_BITCODE_LIB_20_PATH": str(self.folder / "beignet_20.bc"),
            "OCL_HEADER_FILE_DIR": str(self.folder / "include"),
            "OCL_PCH_PATH": str(self.folder / f"{stem}.pch"),
            "OCL_PCH_20_PATH": str(self.folder / f"{stem}_20.pch"),
        }


def install_folder() -> Path:
    """Returns the folder that `gensim compiler install` installs into."""
    return user_data_path("beignet-gensim").absolute() / f"beignet-{DEBIAN}"


def find_compiler() -> Compiler | None:
    """Returns the compiler to use, or None if there is none.

    The folder in GENSIM_COMPILER comes first, then the compiler that gensim installed, then the
    system's. GENSIM_COMPILER=none disables the compiler.
    """
    if chosen := os.environ.get("GENSIM_COMPILER"):
        compiler = Compiler(Path(chosen).absolute(), "chosen by GENSIM_COMPILER")
        if chosen != "none" and not compiler.library.is_file():
            raise GensimError(
                f"GENSIM_COMPILER must be 'none' or a folder containing libgbe.so, not {chosen!r}"
            )
        return None if chosen == "none" else compiler
    candidates = [Compiler(install_folder(), "installed by gensim")]
    candidates += [Compiler(Path(folder), "installed on this system") for folder in SYSTEM_FOLDERS]
    return next((compiler for compiler in candidates if compiler.library.is_file()), None)


def require_compiler() -> Compiler:
    """Returns the compiler, or raises a GensimError that explains how to install it."""
    if compiler := find_compiler():
        return compiler
    raise GensimError(f"Beignet's compiler is required: {INSTALL_ADVICE}")
