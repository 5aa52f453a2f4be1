from gensim.tools.run.program_cache import program_cache
from gensim.tools.run.session.binaries import MARK


def put(path, content=b""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def test_a_program_has_all_its_cache_but_the_binaries(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    put(tmp_path / "pypoetry/venv")
    put(tmp_path / "darktable/real")
    with program_cache() as own:
        assert (own / "pypoetry/venv").exists()
        assert not (own / "darktable").exists()
        for name in ("pypoetry/more", "downloads/model", "darktable/simulated"):
            put(own / name)
        put(own / "app/kernels/binary", b"the host's" + MARK)
    kept = {path.relative_to(tmp_path) for path in tmp_path.rglob("*") if own not in path.parents}
    assert {str(path) for path in kept if len(path.parts) > 1} == {
        "pypoetry/venv",
        "pypoetry/more",
        "downloads/model",
        "darktable/real",
    }
    put(tmp_path / "app/kernels/binary", b"Beignet's")
    with program_cache() as again:
        assert (again, (again / "downloads/model").exists()) == (own, True)
        assert not (again / "darktable").exists()
        assert (again / "app/kernels/binary").read_bytes().endswith(MARK)


def test_a_run_that_ends_deletes_nothing_under_one_that_goes_on(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with program_cache() as own:
        put(own / "opencv/binary")
        with program_cache():
            put(own / "downloads/model")
        assert (own / "opencv/binary").exists()
    assert not (own / "opencv").exists()
    assert (tmp_path / "downloads/model").exists()


def test_the_binaries_of_a_run_that_was_killed_do_not_reach_the_next(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    put(tmp_path / "beignet-gensim-programs/opencv/binary")
    with program_cache() as own:
        assert not (own / "opencv").exists()
