import concurrent.futures
import os
import random
import stat

import pytest
from helpers import scripted

from tt_keras.inference import result_cache
from tt_keras.inference.result_cache import CachedSearch, ResultCache


@pytest.fixture
def path(tmp_path):
    return tmp_path / "new" / "results.sqlite"


def test_entries_outlive_the_object_in_a_private_file(path):
    ResultCache(path).put({"a": ["é\ud800", 0.1]})
    assert ResultCache(path).get(["a", "b"]) == {"a": ["é\ud800", 0.1]}
    assert [stat.S_IMODE(x.stat().st_mode) for x in (path, path.parent)] == [0o600, 0o700]


def test_it_stays_within_its_size_and_keeps_what_is_in_use(path, monkeypatch):
    cache, rng = ResultCache(path, max_bytes=200_000), random.Random(0)
    cache.put({"used": 1, "unused": 2})
    for day in range(1, 40):
        monkeypatch.setattr(result_cache, "_today", lambda day=day: 10**6 + day)
        assert cache.get(["used"])
        cache.put({f"{day} {n}": rng.randbytes(2000).hex() for n in range(10)})
    assert path.stat().st_size < 260_000
    assert set(cache.get(["used", "unused", "39 0"])) == {"used", "39 0"}


@pytest.mark.parametrize("kept", [0, 100, 5000])
def test_a_damaged_file_is_started_again(path, kept):
    ResultCache(path).put({"a": 1})
    path.write_bytes(path.read_bytes()[:kept] + b"not a database" * 600)
    assert ResultCache(path).get(["a"]) == {}
    ResultCache(path).put({"b": 2})
    ResultCache(path).put({"b": 2})
    assert ResultCache(path).get(["b"]) == {"b": 2}


def test_no_changed_byte_gives_an_error_or_another_keys_value(path):
    entries, rng = {f"key {n}": n for n in range(20)}, random.Random(0)
    ResultCache(path).put(entries)
    whole = path.read_bytes()
    for place in rng.sample([n for n, byte in enumerate(whole) if byte], 300):
        path.write_bytes(whole[:place] + rng.randbytes(1) + whole[place + 1 :])
        assert ResultCache(path).get(list(entries)).items() <= entries.items()


def test_a_place_that_cannot_be_written_only_forgets(tmp_path):
    (tmp_path / "file").touch()
    cache = ResultCache(tmp_path / "file" / "results.sqlite")
    cache.put({"a": 1})
    assert cache.get(["a"]) == {}


def test_another_users_file_is_not_trusted(path, monkeypatch):
    ResultCache(path).put({"a": 1})
    monkeypatch.setattr(os, "getuid", lambda: path.stat().st_uid + 1)
    assert ResultCache(path).get(["a"]) == {}


def test_writers_at_once_lose_nothing(path):
    def write(number):
        for count in range(20):
            ResultCache(path).put({f"{number} {count}": number})

    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        list(pool.map(write, range(6)))
    assert len(ResultCache(path).get([f"{a} {b}" for a in range(6) for b in range(20)])) == 120


def test_a_search_decodes_only_new_trees_and_loads_only_for_those(path):
    plain, asked = scripted(("a", "b", 0.9))._started(), []

    def load():
        asked.append("load")
        return lambda texts, *limits: asked.extend(texts) or list(plain(texts, *limits))

    def run(texts, threshold=0.5, model="one"):
        asked.clear()
        found = CachedSearch(load, model, ResultCache(path))(texts, threshold, threshold)
        assert found == list(plain(texts, threshold, threshold))
        return list(asked)

    assert run(["(S a)", "(S c)"]) == ["load", "(S a)", "(S c)"]
    assert run(["(S c)", "(S a)"]) == []
    assert run(["(S a)", "(S a a)"]) == ["load", "(S a a)"]
    assert run(["(S a)"], threshold=0.95) == run(["(S a)"], model="two") == ["load", "(S a)"]
