import random
import re
import sqlite3
import stat
from contextlib import closing

import pytest

from streamreid import StreamReidError
from streamreid.service import store as store_module
from streamreid.service.store import FILE_NAME, Batch, Store
from tests.service.support import on_disk


def filled(folder):
    with closing(Store(folder)) as store:
        store.write(Batch({1: b"first" * 3000, 2: b"second"}, b"site", 3))
    return folder / FILE_NAME


def read_all(folder):
    with closing(Store(folder)) as store:
        contents = store.read()
    return contents.next_identity, contents.site, contents.records


def test_round_trip_and_private_modes(tmp_path):
    folder = filled(tmp_path / "a" / "state").parent
    assert read_all(folder) == (3, b"site", [b"first" * 3000, b"second"])
    assert all(stat.S_IMODE(path.stat().st_mode) & 0o077 == 0 for path in [folder, *folder.iterdir()])


def test_second_user_of_a_folder_is_refused(tmp_path):
    with closing(Store(tmp_path)), pytest.raises(StreamReidError, match="another service is using"):
        Store(tmp_path)
    Store(tmp_path).close()


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: b"not a database" * 100,
        lambda data: data[: len(data) // 2],
        lambda data: data[:4096] + bytes(8192) + data[12288:],
        lambda data: data.replace(b"second", b"secant"),
        lambda data: data.replace(b"CREATE TABLE people", b"CREATE TABLE \xff\xfeople"),
    ],
)
def test_damage_is_named_and_left_alone(tmp_path, damage):
    path = filled(tmp_path)
    path.write_bytes(damaged := damage(path.read_bytes()))
    with pytest.raises(StreamReidError, match="is damaged"):
        read_all(tmp_path)
    assert path.read_bytes() == damaged


def test_a_file_in_place_of_the_folder(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(StreamReidError, match="cannot use"):
        Store(tmp_path / "file")


def test_migration_keeps_the_data_and_shuts_out_older_versions(tmp_path, monkeypatch):
    path = filled(tmp_path)
    before = read_all(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(store_module, "MIGRATIONS", [*store_module.MIGRATIONS, "CREATE TABLE later (x)"])
        assert read_all(tmp_path) == read_all(tmp_path) == before
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (len(store_module.MIGRATIONS) + 1,)
        assert database.execute("SELECT count(*) FROM later").fetchone() == (0,)
    newer = path.read_bytes()
    with pytest.raises(StreamReidError, match=f"has format {len(store_module.MIGRATIONS) + 1}"):
        Store(tmp_path)
    assert path.read_bytes() == newer


def test_failed_migration_changes_nothing(tmp_path, monkeypatch):
    before = filled(tmp_path).read_bytes()
    monkeypatch.setattr(store_module, "MIGRATIONS", [*store_module.MIGRATIONS, "DELETE FROM people", "NOT SQL"])
    with pytest.raises(StreamReidError):
        Store(tmp_path)
    assert (tmp_path / FILE_NAME).read_bytes() == before


def test_full_disk_keeps_what_was_there(tmp_path):
    filled(tmp_path)
    with closing(Store(tmp_path)) as store:
        store._database.execute("PRAGMA max_page_count = 1")  # SQLite then reports a full disk
        with pytest.raises(StreamReidError, match="disk is full"):
            store.write(Batch({2: None, 3: bytes(100_000)}, None, 9))
    assert read_all(tmp_path) == (3, b"site", [b"first" * 3000, b"second"])


@pytest.mark.parametrize("seed", range(40))  # without the padding, two of these leave bytes behind
@pytest.mark.parametrize("kind", ["records", "portraits"])
def test_no_byte_of_an_erased_record_is_left(tmp_path, seed, kind):
    folder, chance = tmp_path, random.Random(seed)
    kept = set()
    with closing(Store(folder)) as store:
        for _ in range(4):
            sizes = {chance.randrange(1, 300): chance.choice([0, 2, 10, 60, 900]) for _ in range(150)}
            store.write(Batch(**{kind: {n: b"<%05d>" % n * size or None for n, size in sizes.items()}}))
            kept = {n for n in kept | set(sizes) if sizes.get(n, 1)}
        data = on_disk(folder)
    assert {int(mark) for mark in re.findall(rb"<(\d{5})>", data)} == kept
