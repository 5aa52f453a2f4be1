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
from .installation import DEBIAN_FOLDER, Compiler, install_folder

PACKAGE = "beignet-opencl-icd"
FILE = f"{PACKAGE}_{DEBIAN}_amd64.deb"
SHA256 = "c9e02c6e5a999508ca3925e11ae84279e22872a952c39111e8dd55d96fd4001e"
_PACKAGE_BYTES = 15_976_620
_AR_HEADER_BYTES = 60
_POOL = "pool/main/b/beignet"


def install(deb: StrPath | None = None) -> Compiler:
    """Installs the compiler from Debian's package, and never leaves a partial installation.

    `deb` is the package file, its URL, or the URL of a Debian mirror or archive. By default, the
    mirrors that apt is configured to use are tried.
    """
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise GensimError(
            f"Debian's compiler runs only on x86_64 Linux, not on {platform.machine()} "
            f"{platform.system()}"
        )
    compiler = Compiler(install_folder(), "installed by gensim")
    if deb is None and compiler.library.is_file():
        with suppress(GensimError):
            check_compiler(compiler)
            return compiler
    try:
        package = _read_package(None if deb is None else file_name("the package", deb))
        compiler.folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(
            dir=compiler.folder.parent, prefix=".installing-"
        ) as staging:
            _unpack(package, Path(staging, "new"))
            if compiler.folder.exists():
                compiler.folder.rename(Path(staging, "old"))
            Path(staging, "new").rename(compiler.folder)
    except OSError as error:
        raise InputError(f"{error.filename or compiler.folder}: {error.strerror}") from None
    return compiler


def _read_package(location: str | None) -> bytes:
    if location is not None and "://" not in location:
        with open(location, "rb") as file:
            package = file.read(_PACKAGE_BYTES + 1)
        if not _has_expected_checksum(package):
            raise InputError(f"{location}: this is not Debian's {FILE}, whose SHA-256 is {SHA256}")
        return package
    cause = "no Debian mirror is configured on this machine"
    for address in [location] if location else download.apt_mirrors():
        url = (
            address
            if address.partition("?")[0].endswith(".deb")
            else f"{address.rstrip('/')}/{_POOL}/{FILE}"
        )
        try:
            if _has_expected_checksum(package := download.fetch(url, _PACKAGE_BYTES)):
                return package
            cause = f"{url} differs from Debian's package, whose SHA-256 is {SHA256}"
        except InputError:
            raise
        except GensimError as error:
            cause = str(error)
    raise GensimError(
        f"could not download the package, because {cause}. Debian 11 (bullseye) is retired, so "
        "the file has moved from the ordinary mirrors to Debian's archive of old releases, at "
        f"{_POOL}/{FILE}. Run `gensim compiler install ADDRESS`, where ADDRESS is the archive's "
        "URL up to and including the folder `debian`, or the package file itself"
    )


def _has_expected_checksum(package: bytes) -> bool:
    return hashlib.sha256(package).hexdigest() == SHA256


def _unpack(package: bytes, folder: Path) -> None:
    # A .deb is an ar archive whose last member is a tarball of the files. The checksum has been
    # verified, so the layout and the paths can be trusted.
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
