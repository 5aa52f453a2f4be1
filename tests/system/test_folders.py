"""Tests the size limit of gensim's cache folder."""

import os

from gensim.system import folders


def test_the_cache_stays_within_its_limit_by_deleting_least_recently_used_files(
    monkeypatch, tmp_path
):
    monkeypatch.setattr(folders, "MAX_CACHE_BYTES", 2**20)
    paths = [tmp_path / "cache/part" / str(number) for number in range(40)]
    for number, path in enumerate(paths):
        folders.save_in_cache(path, bytes(2**16))
        os.utime(path, (number, number))
        folders.mark_used(paths[0])
        assert sum(file.stat().st_size for file in paths if file.exists()) <= 2**20
    assert [paths[number].exists() for number in (0, 1, -1)] == [True, False, True]
