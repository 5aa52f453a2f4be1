"""Installs the compiler from Debian's package, into the user's data folder."""

import hashlib
import io
import platform
import tarfile
import tempfile
from contextlib import suppress
from pathlib import Path, PurePosixPath

from device_tables import GensimError, InputError
from device_tables.errors import file_name
from device_tables.names.revisions import DEBIAN
from gensim.system.saving import StrPath

from . import download
from .building import check_compiler
from .installation import DEBIAN_FOLDER, Compiler, own_folder

PACKAGE = "beignet-opencl-icd"
FILE = f"{PACKAGE}_{DEBIAN}_amd64.deb"
SHA256 = "c9e02c6e5a999508ca3925e11ae84279e22872a952c39111e8dd55d96fd4001e"
_PACKAGE_BYTES = 15_976_620
_AR_HEADER_BYTES = 60
_POOL = "pool/main/b/beignet"


def install(deb: StrPath | None = None) -> Compiler:
    """Unpacks the package, so that the folder appears whole or not at all.

    `deb` is the file, its address, or the address of a Debian mirror or archive.
    Without it, this machine's own mirror is tried.
    """
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise GensimError(
            f"Debian's compiler runs on x86_64 Linux, not on {platform.machine()} "
            f"{platform.system()}"
        )
    compiler = Compiler(own_folder(), "installed by gensim")
    if deb is None and compiler.library.is_file():
        with suppress(GensimError):
            check_compiler(compiler)
            return compiler
    try:
        package = _package(None if deb is None else file_name("the package", deb))
        compiler.folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(
            dir=compiler.folder.parent, prefix=".installing-"
        ) as draft:
            _unpack(package, Path(draft, "new"))
            if compiler.folder.exists():
                compiler.folder.rename(Path(draft, "old"))
            Path(draft, "new").rename(compiler.folder)
    except OSError as error:
        raise InputError(f"{error.filename or compiler.folder}: {error.strerror}") from None
    return compiler


def _package(place: str | None) -> bytes:
    if place is not None and "://" not in place:
        with open(place, "rb") as file:
            package = file.read(_PACKAGE_BYTES + 1)
        if not _is_debians(package):
            raise InputError(f"{place}: must be Debian's {FILE}, but its SHA-256 is not {SHA256}")
        return package
    cause = "this machine has no Debian mirror of its own"
    for address in [place] if place else download.own_mirrors():
        url = (
            address
            if address.partition("?")[0].endswith(".deb")
            else f"{address.rstrip('/')}/{_POOL}/{FILE}"
        )
        try:
            if _is_debians(package := download.fetch(url, _PACKAGE_BYTES)):
                return package
            cause = f"{url} has other bytes than Debian's, whose SHA-256 is {SHA256}"
        except InputError:
            raise
        except GensimError as error:
            cause = str(error)
    raise GensimError(
        f"could not fetch the package, as {cause}. Debian 11 (bullseye) is retired, so the file "
        "has moved from the ordinary mirrors to Debian's archive of old releases, as "
        f"{_POOL}/{FILE}. Run `gensim compiler install ADDRESS` with that archive's address, up "
        "to its folder `debian`, or with the file itself"
    )


def _is_debians(package: bytes) -> bool:
    return hashlib.sha256(package).hexdigest() == SHA256


def _unpack(package: bytes, folder: Path) -> None:
    # A .deb is an ar archive that ends with the files' tarball. The checksum vouches for its layout
    # and paths.
    tarball = package[package.index(b"data.tar.xz") + _AR_HEADER_BYTES :]
    with tarfile.open(fileobj=io.BytesIO(tarball), mode="r|xz") as members:
        for member in members:
            path = PurePosixPath(member.name)
            if (
                member.isfile()
                and path.is_relative_to(DEBIAN_FOLDER)
                and (content := members.extractfile(member))
            ):
                file = folder / path.relative_to(DEBIAN_FOLDER)
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content.read())
