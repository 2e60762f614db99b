"""The log of a real service: its corrections, its erasures, and what it outlives."""

import gzip
import resource
import signal
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from streamreid import Client, InputError, Settings, StreamReidError
from streamreid.service.process import ServiceProcess
from streamreid.synthetic.cards import line_up, portrait
from streamreid.visits.log import Log, read_folder
from streamreid.visits.settings import VisitSettings
from streamreid.visits.steps import Seen
from streamreid.visits.stretches import Stretch
from tests.service.support import PATIENT, eventually, on_disk, walk

DATE = 1_800_000_000.0


def passes(client, people, camera="door", start=DATE, track=1):
    """They are in view for four seconds, and leave. Returns their numbers."""
    decisions = walk(client, people, camera, start, track)
    client.end_camera(camera)
    return [decision.identity for decision in decisions]


def test_fragments_are_joined_and_a_return_is_a_visit_of_its_own(client):
    one, *_ = passes(client, [1, 2, 3])
    passes(client, [1, 2, 3], start=DATE + 5.5, track=11)
    passes(client, [1, 2, 3], start=DATE + 700, track=21)
    first, second = client.visits(identity=one)
    assert (first.first, first.last, first.tracks, second.tracks) == (DATE, DATE + 9.4, (1, 11), (21,))
    assert second.status == "confirmed" and second.confidence > 0.8
    assert client.visits(DATE + 10, identity=one) == client.visits(identity=one, newest=1) == [second]
    assert client.visits(cameras="hall") == []
    report = client.report(DATE, DATE + 800)
    assert (report.visitors, report.returning, report.visits, report.peak) == (3, 3, 6, 3)


def test_a_short_absence_ends_a_visit_unless_the_track_resumes(client):
    for start, track in ((0, 1), (7.5, 1), (15, 2)):
        walk(client, [1], start=DATE + start, first_track=track)
        walk(client, [], start=DATE + start + 4, frames=30)
    assert [(visit.first, visit.last) for visit in client.visits()] == [(DATE, DATE + 11.4), (DATE + 15, DATE + 18.9)]


def test_a_clock_that_counts_from_its_own_start_is_dated_by_the_service(client):
    passes(client, [1], start=5000.0)
    (visit,) = client.visits()
    assert visit.first == pytest.approx(time.time(), abs=PATIENT) and visit.last - visit.first == pytest.approx(3.9)


def test_a_merge_keeps_every_visit_and_points_to_the_kept_number(client):
    for lap in range(41):
        numbers = passes(client, [1 + lap % 2], start=DATE + 20 * lap, track=lap)
    (one,), (other,) = numbers, {each.identity for each in client.people()} - set(numbers)
    client.merge(one, other)
    assert len(client.visits(identity=other)) == 41 and client.current(one) == other
    for call in (client.person, client.forget, lambda number: client.rename(number, "Ada")):
        with pytest.raises(InputError, match=f"person {one} was merged into person {other}"):
            call(one)


@pytest.mark.parametrize("restart", [False, True])
def test_a_visit_that_is_moved_out_stays_out(serve, restart):
    server = serve()
    with Client(server.address, timeout=PATIENT) as client:
        one = passes(client, [1, 2, 3])[0]
        with pytest.raises(InputError, match="all that is known"):
            client.detach(client.visits(identity=one)[0].id)
        assert passes(client, [1, 2, 3], start=DATE + 20, track=11)[0] == one
    if restart:
        server.stop()
        server = serve()
    with Client(server.address, timeout=PATIENT) as client:
        kept, wrong = client.visits(identity=one)
        other = client.detach(wrong.id)
        assert [visit.id for visit in client.visits(identity=other)] == [wrong.id]
        assert [stay.first for stay in client.person(other).sightings] == [wrong.first]
    server.stop()
    with Client(serve().address, timeout=PATIENT) as client:
        for lap in range(2, 6):  # hindsight would merge two who look the very same
            passes(client, [1, 2, 3], start=DATE + 20 * lap, track=10 * lap + 1)
        assert (client.visits(identity=one)[0], client.visits(identity=other)[0].id) == (kept, wrong.id)
        assert not any({each.one.identity, each.other.identity} == {one, other} for each in client.duplicates())
        client.merge(other, one)
        assert len(client.visits(identity=one)) == 6


def test_a_visit_in_progress_that_is_moved_out_goes_on_under_its_new_number(client):
    one = passes(client, [1, 2, 3])[0]
    walk(client, [1, 2, 3], start=DATE + 20, first_track=11)
    other = client.detach(client.visits(identity=one)[-1].id)
    assert walk(client, [1, 2, 3], start=DATE + 24, first_track=11)[0].identity == other
    assert [(visit.first, visit.last) for visit in client.visits(identity=other)] == [(DATE + 20, DATE + 27.9)]
    assert len(client.visits(identity=one)) == 1


def test_likely_duplicates_are_offered_until_they_are_kept_apart(client):
    one = passes(client, [1, 2, 3])[0]
    passes(client, [1, 2, 3], start=DATE + 20, track=11)
    passes(client, [1, 2, 3], start=DATE + 40, track=21)
    second, third = (client.detach(visit.id) for visit in client.visits(identity=one)[1:])
    (pair,) = client.duplicates()
    assert {pair.one.identity, pair.other.identity} == {second, third} and pair.confidence > 0.5
    client.keep_apart(second, third)
    assert client.duplicates() == []


def test_a_search_keeps_to_its_span_and_cameras(client):
    one = passes(client, [1, 2, 3])[0]
    others = passes(client, [4, 5], "hall", DATE + 20)
    passes(client, [1], start=DATE + 40, track=11)
    best = client.search(portrait(1), start=DATE + 30)
    assert [(match.person.identity, len(match.person.sightings)) for match in best] == [(one, 1)]
    assert {match.person.identity for match in client.search(portrait(1), cameras=["hall"])} == set(others)
    assert client.search(portrait(1), end=DATE - 1) == []


def test_forgetting_erases_visits_in_progress_and_the_name_from_every_file(client, tmp_path):
    one = passes(client, [1, 2])[0]
    client.rename(one, "Ada Lovelace")
    walk(client, [1, 2], start=DATE + 20, first_track=11)
    assert [visit.name for visit in client.visits(identity=one)] == ["Ada Lovelace"] * 2
    cursor, ids = client.changes().cursor, [visit.id for visit in client.visits(identity=one)]
    client.forget(one)
    assert b"Lovelace" not in on_disk(tmp_path / "state")
    assert set(ids) <= set(client.changes(cursor).removed)
    again = walk(client, [1, 2], start=DATE + 24, first_track=11)[0].identity
    assert client.visits(identity=one) == [] and client.visits(identity=again)[0].first >= DATE + 23.9
    assert len(client.visits()) == 3


def test_visits_outlive_the_appearance_and_can_still_be_corrected(serve):
    with Client(serve(Settings(max_age=0.5)).address, timeout=PATIENT) as client:
        one, two, three = passes(client, [1, 2, 3])
        ada = client.enroll("Ada", portrait(9))
        eventually(lambda: len(client.people()) == 1)
        assert len(client.visits()) == 3
        client.forget(one)
        client.merge(two, ada)
        other = client.detach(client.visits(identity=three)[0].id)
        assert {(visit.identity, visit.name) for visit in client.visits()} == {(ada, "Ada"), (other, None)}
        with pytest.raises(InputError, match="only their visits are kept"):
            client.rename(other, "Bo")


def test_the_log_outlives_a_kill_and_the_loss_of_the_gallery(tmp_path):
    with ServiceProcess(tmp_path) as service, Client(service.address, timeout=PATIENT) as client:
        one, two, three = passes(client, [1, 2, 3])
        walk(client, [4], start=DATE + 20, first_track=11)
        client.forget(three)
        client.rename(one, "Ada")
        service.stop(signal.SIGKILL)
        with read_folder(tmp_path) as reader:
            assert sorted((visit.last, visit.name or "") for visit in reader.visits()) == [
                (DATE + 3.9, ""), (DATE + 3.9, "Ada"), (DATE + 23.9, "")
            ]  # fmt: skip
        (tmp_path / "gallery.sqlite").unlink()
        service.start()
        client.wait_ready(PATIENT)
        known = {visit.identity for visit in client.visits()}
        assert passes(client, [5], start=DATE + 60)[0] > max(known) and {one, two} < known


def test_on_a_full_disk_a_forgotten_persons_visits_stay_gone(tmp_path):
    with ServiceProcess(tmp_path) as service, Client(service.address, timeout=PATIENT) as client:
        one, two = passes(client, [1, 2])
        client.rename(two, "Bo")
        psutil.Process(service.process.pid).rlimit(resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
        with pytest.raises(StreamReidError):
            client.forget(one)
        assert [visit.identity for visit in client.visits()] == [two] and client.stats().problem
        service.stop(signal.SIGKILL)
        service.start()
    with closing(sqlite3.connect(tmp_path / "visits.sqlite")) as database:
        assert database.execute("SELECT identity, name FROM visits").fetchall() == [(two, "Bo")]


def test_old_visits_run_out_by_the_services_clock(serve, tmp_path):
    with Client(serve(visits=VisitSettings(keep_days=3 / 86_400)).address, timeout=PATIENT) as client:
        passes(client, [1, 2], "back stairs", 1.5e9)
        assert len(client.visits()) == 2
        eventually(lambda: not client.visits())
        files = list((tmp_path / "state").glob("visits*"))
        eventually(lambda: not any(b"back stairs" in file.read_bytes() for file in files))


def test_the_file_stops_growing_at_its_retention_and_an_old_cursor_starts_over(tmp_path):
    log, sizes = Log(tmp_path), []
    log.begin([], DATE, 3600)
    with log.reading() as reader:
        cursor = reader.changes(None, 1).cursor
    for day in range(12):
        now = DATE + 86_400 * day
        stretches = [Stretch(("", at), now + 60 * at, now + 60 * at + 9, 0.0, 1.0, True) for at in range(600)]
        log.write(
            [Seen((1000 * day + at) * (at % 9 > 0), "a", "camera", None, s) for at, s in enumerate(stretches)], now
        )
        while log.prune(now + 4000, 3 * 86_400) or log.pack(now):
            pass
        assert log.scrub()
        sizes.append((tmp_path / "visits.sqlite").stat().st_size)
    assert sizes[-1] <= 1.05 * sizes[5] and sizes[5] > 2 * sizes[0]
    with log.reading() as reader:
        assert min(visit.first for visit in reader.visits()) > DATE + 9 * 86_400
        assert reader.changes(cursor, 1).reset and reader.changes("0f-1-1", 1).reset
        with pytest.raises(InputError, match="not a cursor"):
            reader.changes("yesterday", 1)
    log.close()


def test_a_log_that_is_off_makes_no_file_and_an_earlier_one_is_still_erased_from(serve, tmp_path):
    off = VisitSettings(log=False)
    with Client((server := serve(visits=off)).address, timeout=PATIENT) as client:
        passes(client, [1])
        with pytest.raises(StreamReidError, match="turned off"):
            client.report()
    server.stop()
    assert not list((tmp_path / "state").glob("visits*"))
    with Client((server := serve()).address, timeout=PATIENT) as client:
        two, three = passes(client, [2, 3], start=DATE + 20)
    server.stop()
    with Client(serve(visits=off).address, timeout=PATIENT) as client:
        passes(client, [4], start=DATE + 40)
        client.forget(two)
    with read_folder(tmp_path / "state") as reader:
        assert [visit.identity for visit in reader.visits(DATE + 10)] == [three]


def test_a_gallery_of_format_1_brings_its_stays_once(serve, tmp_path):
    (tmp_path / "state").mkdir()
    saved = Path(__file__).parents[1].joinpath("service", "gallery-format-1.sqlite.gz").read_bytes()
    (tmp_path / "state" / "gallery.sqlite").write_bytes(gzip.decompress(saved))
    for _ in range(2):
        with Client((server := serve()).address, timeout=PATIENT) as client:
            (visit,), (stay,) = client.visits(), client.person(2).sightings
        assert (visit.name, visit.camera, visit.status) == ("Seen", "door", "tentative")
        assert (visit.first, visit.last) == pytest.approx((stay.first, stay.last), abs=0.001)
        server.stop()


def test_the_stays_of_people_who_expire_at_the_upgrade_reach_the_log(serve, tmp_path):
    with Client((server := serve(visits=VisitSettings(log=False))).address, timeout=PATIENT) as client:
        passes(client, [1, 2])
    server.stop()
    with Client(serve(Settings(max_age=1e-3)).address, timeout=PATIENT) as client:
        assert client.people() == [] and len(client.visits()) == 2


@pytest.mark.parametrize(("content", "cause"), [(b"junk" * 2000, "is damaged"), (None, "has format 99")])
def test_a_log_that_cannot_be_read_is_refused_and_left_alone(serve, tmp_path, content, cause):
    serve().stop()
    path = tmp_path / "state" / "visits.sqlite"
    if content:
        path.write_bytes(content)
    else:
        with closing(sqlite3.connect(path)) as database:
            database.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    with pytest.raises(StreamReidError, match=cause):
        serve()
    assert path.read_bytes() == before


def test_a_program_that_holds_the_file_open_delays_no_frame_and_no_write(client, tmp_path):
    passes(client, [1])
    with closing(sqlite3.connect(tmp_path / "state" / "visits.sqlite")) as database:
        database.execute("BEGIN")
        database.execute("SELECT * FROM visits").fetchall()
        assert not client.update("door", *line_up([2]), [5], DATE + 20)[0].stale
        assert len(client.visits()) == 2 and client.stats().problem is None
