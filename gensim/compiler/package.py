"""Installs the compiler from Debian's package, into the user's data folder."""

import hashlib
import io
import platform
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path, PurePosixPath

from device_tables import GensimError, InputError
from device_tables.errors import file_name
from device_tables.revision_names import DEBIAN
from gensim.saving import StrPath

from .installation import DEBIANS_FOLDER, Compiler, own_folder

PACKAGE = "beignet-opencl-icd"
FILE = f"{PACKAGE}_{DEBIAN}_amd64.deb"
SHA256 = "c9e02c6e5a999508ca3925e11ae84279e22872a952c39111e8dd55d96fd4001e"
_PACKAGE_BYTES = 15_976_620
_AR_HEADER_BYTES = 60


def install(deb: StrPath | None = None) -> Compiler:
    """Unpacks the package, fetched through apt unless `deb` names it. The folder appears whole or not at all."""
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise GensimError(f"Debian's compiler runs on x86_64 Linux, not on {platform.machine()} {platform.system()}")
    compiler = Compiler(own_folder(), "installed by gensim")
    if deb is None and compiler.library.is_file():
        return compiler
    try:
        package = _fetched() if deb is None else _checked(Path(file_name("the package", deb)))
        compiler.folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=compiler.folder.parent, prefix=".installing-") as draft:
            _unpack(package, Path(draft, "new"))
            if compiler.folder.exists():
                compiler.folder.rename(Path(draft, "old"))
            Path(draft, "new").rename(compiler.folder)
    except OSError as error:
        raise InputError(f"{error.filename or compiler.folder}: {error.strerror}") from None
    return compiler


def _checked(path: Path) -> bytes:
    with path.open("rb") as file:
        package = file.read(_PACKAGE_BYTES + 1)
    if hashlib.sha256(package).hexdigest() != SHA256:
        raise InputError(f"{path}: must be Debian's {FILE}, but its SHA-256 is not {SHA256}")
    return package


def _unpack(package: bytes, folder: Path) -> None:
    # A .deb is an ar archive that ends with the files' tarball. The checksum vouches for its layout and paths.
    tarball = package[package.index(b"data.tar.xz") + _AR_HEADER_BYTES :]
    with tarfile.open(fileobj=io.BytesIO(tarball), mode="r|xz") as members:
        for member in members:
            path = PurePosixPath(member.name)
            if member.isfile() and path.is_relative_to(DEBIANS_FOLDER) and (content := members.extractfile(member)):
                file = folder / path.relative_to(DEBIANS_FOLDER)
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content.read())


def _fetched() -> bytes:
    """From the machine's own Debian mirror, with lists and a cache of our own, so that it needs no root."""
    if not shutil.which("apt-get"):
        raise _cannot_fetch("this machine has no apt")
    cause = "apt has no Debian mirror"
    targets = _apt("indextargets", "--no-release-info", "--format", "$(REPO_URI)").stdout.split()
    labelled = _apt("indextargets", "--format", "$(REPO_URI)", "Label: Debian").stdout.split()
    for mirror in dict.fromkeys(labelled or [uri for uri in targets if uri.rstrip("/").endswith("/debian")]):
        with tempfile.TemporaryDirectory() as folder:
            # The checksum is what is trusted, so Debian 11's signing keys need not be installed.
            Path(folder, "sources.list").write_text(f"deb [arch=amd64 trusted=yes] {mirror} bullseye main\n")
            Path(folder, "lists", "partial").mkdir(parents=True)
            settings = {
                "Dir::Etc::SourceList": f"{folder}/sources.list",
                "Dir::Etc::SourceParts": "-",
                "Dir::State::Lists": f"{folder}/lists",
                "Dir::Cache": folder,
                "Acquire::Languages": "none",
                "APT::Architectures": "amd64",
            }
            own = [f"-o{name}={value}" for name, value in settings.items()]
            update = _apt(*own, "update")
            download = _apt(*own, "download", f"{PACKAGE}:amd64={DEBIAN}", folder=folder)
            if Path(folder, FILE).is_file():
                return _checked(Path(folder, FILE))
            errors = [line for line in (update.stderr + download.stderr).splitlines() if line.startswith("E:")]
            cause = f"apt said {errors[0]!r}" if errors else "apt did not find it"
    raise _cannot_fetch(cause)


def _apt(*words: str, folder: str | None = None) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(["apt-get", *words], cwd=folder, capture_output=True, text=True, errors="replace")


def _cannot_fetch(cause: str) -> GensimError:
    return GensimError(
        f"could not fetch the package, as {cause}. Get {FILE} from pool/main/b/beignet on a mirror or the archive "
        f"of Debian 11 (bullseye), and run `gensim compiler install {FILE}`"
    )
