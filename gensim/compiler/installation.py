"""Where the compiler is, and what it needs to run from there."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_data_path

from device_tables import GensimError, Target
from device_tables.names.revisions import DEBIAN
from gensim.output.wording import listed

HOW_TO_GET = "run `gensim compiler install`, which needs no root and no GPU"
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
    """An installation of Beignet's compiler. `origin` says how it was found."""

    folder: Path
    origin: str

    @property
    def library(self) -> Path:
        """The path of the compiler itself."""
        return self.folder / "libgbe.so"

    @property
    def is_debians(self) -> bool:
        """Whether it has the size of Debian's build. `check_library` makes sure."""
        return self.library.stat().st_size == _DEBIANS_LIBRARY_BYTES

    @property
    def identity(self) -> list[object]:
        """A value that changes when one of the compiler's files does."""
        try:
            files = [self.library, self.folder / "beignet.bc", self.folder / "include/ocl.h"]
            files += sorted([*self.folder.glob("beignet*"), *self.folder.glob("include/*")])
            return [
                (str(file), (about := file.stat()).st_size, about.st_mtime_ns, about.st_ctime_ns)
                for file in files
            ]
        except OSError as error:
            raise self.damaged(f"{error.filename} cannot be read") from None

    def check_library(self) -> None:
        """Raises GensimError if the library passes for Debian's, and has other bytes."""
        if (
            self.is_debians
            and hashlib.sha256(self.library.read_bytes()).hexdigest() != _DEBIANS_LIBRARY_SHA256
        ):
            raise self.damaged("its libgbe.so is not the one that Debian built")

    def damaged(self, symptom: str) -> GensimError:
        """Makes the error for a broken installation."""
        return GensimError(
            f"Beignet's compiler in {self.folder} is damaged or incomplete ({symptom}). "
            "For a whole one, run `gensim compiler install`"
        )

    def note_on_its_facts(self, targets: Iterable[Target] = ()) -> str:
        """Says which compiler the kernels' facts come from, and how far they hold."""
        whose = (
            f"Debian's compiler ({DEBIAN})" if self.is_debians else f"the compiler in {self.folder}"
        )
        others = [t.driver for t in targets if not (self.is_debians and t.driver == DEBIAN)]
        doubt = f"; that of {listed(others)} may choose otherwise, or reject more" if others else ""
        note = f"Kernels are compiled by {whose}{doubt}."
        if not self.is_debians:
            note += " Each __local argument is taken to be used."
        return note

    def as_installed_under(self, root: Path) -> "Compiler":
        """Links the compiler into `root` at Debian's path, which its precompiled headers name."""
        folder = root / DEBIAN_FOLDER
        folder.parent.mkdir(parents=True)
        folder.symlink_to(self.folder)
        return self._replace(folder=folder)

    def environment(self, precompiled: bool = False) -> dict[str, str]:
        """Gives the variables by which it finds its headers and its library of functions."""
        # With no precompiled header to be found, it reads the plain ones.
        stem = "beignet" if precompiled else "absent"
        return {
            "OCL_BITCODE_LIB_PATH": str(self.folder / "beignet.bc"),
            "OCL_BITCODE_LIB_20_PATH": str(self.folder / "beignet_20.bc"),
            "OCL_HEADER_FILE_DIR": str(self.folder / "include"),
            "OCL_PCH_PATH": str(self.folder / f"{stem}.pch"),
            "OCL_PCH_20_PATH": str(self.folder / f"{stem}_20.pch"),
        }


def own_folder() -> Path:
    """Gives the folder that `gensim compiler install` fills."""
    return user_data_path("beignet-gensim").absolute() / f"beignet-{DEBIAN}"


def find_compiler() -> Compiler | None:
    """The one that GENSIM_COMPILER names, or else gensim's own, or else the system's.

    `none` turns it off.
    """
    if chosen := os.environ.get("GENSIM_COMPILER"):
        compiler = Compiler(Path(chosen).absolute(), "chosen by GENSIM_COMPILER")
        if chosen != "none" and not compiler.library.is_file():
            raise GensimError(
                f"GENSIM_COMPILER must be none or a folder that has libgbe.so, not {chosen!r}"
            )
        return None if chosen == "none" else compiler
    candidates = [Compiler(own_folder(), "installed by gensim")]
    candidates += [Compiler(Path(folder), "installed on this system") for folder in SYSTEM_FOLDERS]
    return next((compiler for compiler in candidates if compiler.library.is_file()), None)


def require_compiler() -> Compiler:
    """Gives the compiler, or raises an error that says how to get it."""
    if compiler := find_compiler():
        return compiler
    raise GensimError(f"this needs Beignet's compiler: {HOW_TO_GET}")
