import hashlib
import io
import tarfile

import pytest

from gensim.compiler import find_compiler, installation, package


@pytest.fixture
def data_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.delenv("GENSIM_COMPILER")
    monkeypatch.setattr(installation, "SYSTEM_FOLDERS", [str(tmp_path / "system")])
    return tmp_path / "data" / "beignet-gensim"


@pytest.fixture
def deb(write, monkeypatch):
    """A package of our own making, which the checksum is told to expect."""
    tarball = io.BytesIO()
    with tarfile.open(fileobj=tarball, mode="w:xz") as members:
        for name in (
            "usr/lib/x86_64-linux-gnu/beignet/libgbe.so",
            "usr/lib/x86_64-linux-gnu/beignet/include/ocl.h",
            "etc/other",
        ):
            members.addfile(tarfile.TarInfo(f"./{name}"))
    content = b"!<arch>\n" + b"data.tar.xz".ljust(60) + tarball.getvalue()
    monkeypatch.setattr(package, "SHA256", hashlib.sha256(content).hexdigest())
    return write(content, "own.deb")


def test_it_unpacks_the_compilers_folder_alone(data_folder, deb):
    for _ in range(2):
        folder = package.install(deb).folder
    assert sorted(path.name for path in data_folder.rglob("*")) == [folder.name, "include", "libgbe.so", "ocl.h"]
    assert find_compiler().folder == folder


def test_an_interrupted_install_leaves_nothing(data_folder, deb, monkeypatch):
    def interrupt(_, folder):
        (folder / "include").mkdir(parents=True)
        raise KeyboardInterrupt

    monkeypatch.setattr(package, "_unpack", interrupt)
    with pytest.raises(KeyboardInterrupt):
        package.install(deb)
    assert list(data_folder.iterdir()) == []


def test_another_file_is_refused(gensim, data_folder, write):
    answer = gensim("compiler install", write("not it", "other.deb"))
    assert (answer.status, "SHA-256" in answer.err, data_folder.exists()) == (2, True, False)


@pytest.mark.usefixtures("data_folder")
def test_without_apt_it_names_the_file_to_get(gensim, monkeypatch):
    monkeypatch.setenv("PATH", "")
    answer = gensim("compiler install")
    assert (answer.status, "beignet-opencl-icd_1.3.2-8_amd64.deb" in answer.err) == (2, True)


@pytest.mark.usefixtures("data_folder")
def test_the_systems_compiler_is_found(tmp_path):
    assert find_compiler() is None
    (tmp_path / "system").mkdir()
    (tmp_path / "system/libgbe.so").touch()
    assert (find_compiler().origin, find_compiler().is_debians) == ("installed on this system", False)


@pytest.mark.parametrize("line", ["kernels -", "check --global 8 --source -", "compiler"])
def test_with_none_one_line_says_how_to_get_it(gensim, line):
    answer = gensim(line, stdin=b"kernel void k() {}")
    (said,) = (answer.out + answer.err).splitlines()
    assert (answer.status > 0, "gensim compiler install" in said) == (True, True)
