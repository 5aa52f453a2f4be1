"""Tests downloading, installing and finding Beignet's compiler."""

import hashlib
import io
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from gensim.compiler import download, find_compiler, installation, package


@pytest.fixture
def data_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.delenv("GENSIM_COMPILER")
    monkeypatch.setattr(installation, "SYSTEM_FOLDERS", [str(tmp_path / "system")])
    return tmp_path / "data" / "beignet-gensim"


@pytest.fixture
def deb(write, monkeypatch):
    """Creates a small fake Debian package, and makes gensim expect its checksum."""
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


def test_install_unpacks_only_the_compiler_folder(data_folder, deb):
    for _ in range(2):
        folder = package.install(deb).folder
    assert sorted(path.name for path in data_folder.rglob("*")) == [
        folder.name,
        "include",
        "libgbe.so",
        "ocl.h",
    ]
    assert find_compiler().folder == folder


def test_an_interrupted_install_leaves_no_files(data_folder, deb, monkeypatch):
    def interrupt(_, folder):
        (folder / "include").mkdir(parents=True)
        raise KeyboardInterrupt

    monkeypatch.setattr(package, "_unpack", interrupt)
    with pytest.raises(KeyboardInterrupt):
        package.install(deb)
    assert list(data_folder.iterdir()) == []


def test_a_package_with_the_wrong_checksum_is_rejected(gensim, data_folder, write):
    answer = gensim("compiler install", write("not it", "other.deb"))
    assert answer.status == 2
    assert "SHA-256" in answer.err
    assert not data_folder.exists()


@pytest.mark.usefixtures("data_folder")
def test_install_without_a_mirror_explains_how_to_get_the_package(gensim, monkeypatch):
    monkeypatch.setenv("PATH", "")
    answer = gensim("compiler install")
    assert answer.status == 2
    assert (
        "archive of old releases, at pool/main/b/beignet/beignet-opencl-icd_1.3.2-8_amd64.deb"
        in answer.err
    )
    assert "gensim compiler install ADDRESS" in answer.err


@pytest.fixture
def server(deb):
    """Serves the fake package from a local Debian mirror, and yields the server's URL.

    The first folder in a request's path selects the response: "debian" sends the package, "moved"
    redirects, "empty" returns 404, "wrong" sends different bytes and "cut" truncates the package.
    """
    content = deb.read_bytes()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            _, folder, path = self.path.split("/", 2)
            has_file = folder != "empty" and path == f"pool/main/b/beignet/{package.FILE}"
            self.send_response(404 if not has_file else 302 if folder == "moved" else 200)
            self.send_header("Location", f"/debian/{path}")
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write({"wrong": content[::-1], "cut": content[:99]}.get(folder, content))

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as serving:
        threading.Thread(target=serving.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{serving.server_port}"
        serving.shutdown()


@pytest.mark.parametrize(
    "path", ["debian", "debian/", "moved", f"debian/pool/main/b/beignet/{package.FILE}"]
)
def test_install_downloads_from_a_mirror_or_the_package_url(data_folder, server, monkeypatch, path):
    monkeypatch.setenv("PATH", "")
    assert package.install(f"{server}/{path}").library.is_file()


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("wrong", "differs from Debian's package"),
        ("cut", "was lost after 99 bytes"),
        ("empty", "returned HTTP 404"),
    ],
)
def test_a_failed_download_reports_its_cause_and_leaves_no_files(
    gensim, data_folder, server, path, cause
):
    answer = gensim("compiler install", f"{server}/{path}")
    assert answer.status == 2
    assert cause in answer.err
    assert not data_folder.exists()


def test_a_damaged_installation_is_downloaded_again_from_the_apt_mirrors(
    data_folder, deb, server, monkeypatch
):
    monkeypatch.setattr(download, "apt_mirrors", lambda: [f"{server}/empty", f"{server}/debian"])
    header = package.install(deb).folder / "include/ocl.h"
    header.unlink()
    package.install()
    assert header.is_file()


@pytest.mark.usefixtures("data_folder")
def test_install_on_windows_reports_that_linux_is_required(gensim, monkeypatch):
    monkeypatch.setattr("platform.system", lambda: "Windows")
    monkeypatch.delattr("signal.SIGHUP")
    assert "runs only on x86_64 Linux" in gensim("compiler install").err


@pytest.mark.usefixtures("data_folder")
def test_a_compiler_installed_on_the_system_is_found(tmp_path):
    assert find_compiler() is None
    (tmp_path / "system").mkdir()
    (tmp_path / "system/libgbe.so").touch()
    assert find_compiler().origin == "installed on this system"
    assert not find_compiler().is_debian_build


@pytest.mark.parametrize("line", ["kernels -", "check --global 8 --source -", "compiler"])
def test_a_missing_compiler_is_reported_in_one_line_with_the_install_command(gensim, line):
    answer = gensim(line, stdin=b"kernel void k() {}")
    (message,) = (answer.out + answer.err).splitlines()
    assert answer.status > 0
    assert "gensim compiler install" in message
