"""Faces that name people, and names that go back to Frigate."""

import json

import pytest

from streamreid.errors import StreamReidError
from streamreid_plugins.frigate import labels
from streamreid_plugins.frigate.ledger import FILE_NAME, Ledger
from streamreid_plugins.frigate.signature import signed_score
from tests.frigate.support import ALICE, BOB


@pytest.fixture
def known(home):
    """Alice was recognised at the door, and her walk in the garden has our label."""
    home.face, home.garden = home.walk("door", ALICE, face="Alice"), home.walk("garden", ALICE)
    home.alice = home.identity(home.face)
    assert home.label(home.garden) == "Alice"
    return home


def test_a_face_labels_that_persons_earlier_and_later_events_and_no_others(home):
    earlier, stranger = home.walk("garden", ALICE), home.walk("garden", BOB)
    home.walk("door", ALICE, face="Alice")
    later = home.walk("garden", ALICE)
    assert home.names() == ["Alice"] and home.label(stranger) is None
    assert sorted(home.rig.frigate.written) == [(earlier, "Alice"), (later, "Alice")]


def test_an_event_in_progress_is_not_labelled_as_frigate_would_stop_looking_for_its_face(known):
    def lose_the_broker(frame, *_):
        known.rig.connected = frame < 15  # so that its visit is over while Frigate still tracks it

    event = known.walk("door", ALICE, frames=120, during=lose_the_broker, wait=0)
    assert known.visits(event)[0].name == "Alice" and known.label(event) is None
    known.wait(15)
    assert known.label(event) == "Alice"


def test_our_labels_follow_a_rename_a_correction_and_forgetting(known, tmp_path):
    other = known.walk("door", ALICE)
    known.service.rename(known.alice, "Alice Smith")
    known.wait(7)
    assert [known.label(event) for event in (known.face, known.garden, other)] == ["Alice", *["Alice Smith"] * 2]
    known.service.detach(known.visits(other)[0].id)
    known.wait(7)
    assert (known.label(other), known.label(known.garden)) == (None, "Alice Smith")
    known.service.forget(known.alice)
    known.wait(7)
    known.rig.faces.tidy()
    assert (known.label(known.face), known.label(known.garden)) == ("Alice", None)
    assert not known.rig.ledger.identities() and b"Alice" not in (tmp_path / "state" / FILE_NAME).read_bytes()


@pytest.mark.parametrize("typed", ["The gardener", None])
def test_what_a_user_made_of_our_label_stands_also_after_a_restart(known, typed):
    known.objects.label(known.garden, typed, None)  # Frigate keeps our score under the new name
    known.objects.apply_labels()
    known.rig.restart()
    known.service.rename(known.alice, "Alice Smith")
    known.wait(7)
    known.service.forget(known.alice)
    known.wait(7)
    assert known.label(known.garden) == typed and known.rig.frigate.written == [(known.garden, "Alice")]


def test_a_label_is_withdrawn_after_both_sides_were_away(known):
    known.rig.frigate.down = True
    known.service.forget(known.alice)
    with pytest.raises(StreamReidError, match="502"):
        known.wait(7)
    known.rig.frigate.down = False
    known.rig.restart()
    known.wait(2)
    assert known.label(known.garden) is None


def test_a_label_stays_when_its_visit_runs_out(known):
    known.rig.labels.work(known.rig.sizes, known.rig.now + 31 * 86_400)
    known.service.forget(known.alice)
    known.wait(7)
    assert known.label(known.garden) == "Alice"


def test_a_name_that_is_only_likely_waits_for_hindsight_and_a_doubtful_one_is_never_written(known, monkeypatch):
    chances = {}
    monkeypatch.setattr(known.service, "confidence", lambda _identity, _camera, event: chances.get(event, 0.0))
    likely, doubtful = known.walk("door", ALICE), known.walk("garden", ALICE)
    chances |= {likely: 0.6, doubtful: 0.2}
    known.wait(30)
    assert known.label(likely) is None
    known.rig.run_until(known.rig.now + labels._REVIEWED, step=2.0)
    assert (known.label(likely), known.label(doubtful)) == ("Alice", None)
    known.rig.restart()
    known.wait(2)
    assert known.label(doubtful) is None


@pytest.mark.parametrize("kind", ["ours", "logo", "class", "unsure face", "cleared"])
def test_only_a_face_names_someone(home, kind):
    def give(frame, one, track):
        if frame != 2:
            return
        if kind == "unsure face":
            home.objects.recognise("door", track, "Alice", 0.85)
        one.attributes = {"dhl": 0.9} if kind == "logo" else {}
        one.sub_label = {
            "ours": ("Alice", signed_score(one.id, "Alice", 0.9)),
            "logo": ("dhl", 0.9),
            "class": ("courier", 0.9),
            "cleared": (None, None),
        }.get(kind)

    if kind == "class":
        model = {"object_config": {"objects": ["person"], "classification_type": "sub_label"}}
        home.rig.frigate.config["classification"] = {"custom": {"uniforms": model}}
        home.rig.restart()
    assert home.visits(home.walk("door", ALICE, during=give)) and not home.names()


@pytest.mark.parametrize("label", [["Alice", 0.93], ["Alice", None], "Alice"])
def test_a_sub_label_of_any_shape_names_someone_whose_face_update_was_missed(home, label):
    def give(frame, one, _):
        if frame == 11:
            message = {"type": "update", "after": one.described(True) | {"sub_label": label}}
            home.objects.publish("events", json.dumps(message))

    home.walk("door", ALICE, during=give)
    assert home.names() == ["Alice"]


def test_a_name_that_the_user_gave_stands_and_a_renamed_face_follows(home):
    mum = home.identity(home.walk("garden", BOB))
    home.service.rename(mum, "Mum")
    home.walk("door", BOB, face="Margaret")
    home.service.rename(home.identity(home.walk("door", ALICE, face="Alice")), "Alice Smith")
    home.rig.restart()
    in_another_coat = home.walk("door", 103, face="Alice")
    assert home.names() == ["Alice Smith", "Mum"] and home.visits(in_another_coat)[0].name == "Alice Smith"


def test_a_face_that_contradicts_a_known_person_spreads_no_name(known):
    mistaken = known.walk("door", ALICE, face="Bob")
    known.walk("garden", ALICE)
    assert known.names() == ["Alice"] and known.identity(mistaken) != known.alice
    assert known.label(mistaken) == "Bob" and {name for _, name in known.rig.frigate.written} == {"Alice"}


@pytest.mark.parametrize(("when", "names"), [(6, ["Bob"]), (40, [])])
def test_a_face_about_which_frigate_changes_its_mind(home, when, names):
    def think_again(frame, _, track):
        if frame == when:
            home.objects.recognise("door", track, "Bob")

    home.walk("door", ALICE, face="Alice", frames=45, during=think_again)
    assert home.names() == names


def test_an_event_that_frigate_did_not_store_is_counted_once(known):
    known.objects.snapshots = False
    known.walk("garden", ALICE, wait=30)
    assert known.rig.status.dropped == 1


def test_a_damaged_ledger_is_named_and_left_as_it_is(tmp_path):
    (tmp_path / FILE_NAME).write_bytes(b"not a database" * 100)
    with pytest.raises(StreamReidError, match=FILE_NAME):
        Ledger(tmp_path)
    assert (tmp_path / FILE_NAME).read_bytes() == b"not a database" * 100
