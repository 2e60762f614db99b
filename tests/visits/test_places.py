"""Zones and lines, through a real service."""

import numpy as np
import pytest

from streamreid import Client, InputError
from streamreid.visits.places import Places, read_places
from tests.identity.stage import picture
from tests.service.support import PATIENT

DATE = 1_800_000_000.0
HALVES = {"left": [(0, 0.5), (0.4, 0.5), (0.4, 1), (0, 1)], "right": [(384, 0), (640, 0), (640, 200), (384, 200)]}
PLACES = Places({"door": HALVES}, {"door": {"gate": [(0.5, 1), (0.5, 0)], "lintel": [(0.5, 0), (0.5, 0.2)]}})


def stroll(client, feet, start=DATE):
    """One person, whose feet are at these x in a picture 640 wide, ten frames a second."""
    for step, x in enumerate(feet):
        client.update("door", *picture([(0, x - 30)], step / 10), [1], start + step / 10)


def test_someone_who_paces_is_one_visitor_with_several_crossings(serve):
    there = np.linspace(100, 540, 45)
    with Client(serve(places=PLACES).address, timeout=PATIENT) as client:
        stroll(client, [*there, *[540] * 60, *there[::-1], *[100] * 60, *there])
        report = client.report(DATE, DATE + 60)
        crossings = client.changes().crossings
    (line,) = report.lines
    assert (line.line, line.visitors, line.visitors_in, line.crossings_in, line.crossings_out) == ("gate", 1, 1, 2, 1)
    assert [each.direction for each in sorted(crossings, key=lambda each: each.time)] == ["in", "out", "in"]
    whole, left, right = report.places
    assert [(place.zone, place.visitors, place.visits) for place in report.places] == [
        (None, 1, 1), ("left", 1, 2), ("right", 1, 2)
    ]  # fmt: skip
    assert (whole.dwell, left.dwell, right.dwell) == pytest.approx((25.4, 1.5 + 9.1, 9.1 + 1.5), abs=0.3)
    flows = [(flow.source, flow.target, flow.count) for flow in report.flows]
    assert flows == [("door/left", "door/right", 2), ("door/right", "door/left", 1)]


def test_a_trembling_box_crosses_no_line_and_stays_in_its_zone(serve):
    with Client(serve(places=PLACES).address, timeout=PATIENT) as client:
        stroll(client, [300, *[316, 324] * 10, 300, *[252, 260] * 10, 250])
        report = client.report(DATE, DATE + 60)
    assert not report.lines and [(place.zone, place.visits) for place in report.places] == [(None, 1), ("left", 1)]


def test_what_is_drawn_counts_at_once_and_after_a_restart(serve):
    till = {"till": [(0.1, 0.1), (0.3, 0.1), (0.3, 1.0), (0.1, 1.0)]}
    server = serve(places=PLACES)
    with Client(server.address, timeout=PATIENT) as client:
        stroll(client, [120] * 10)
        with pytest.raises(InputError, match="'gate' is in the settings file"):
            client.set_places("door", {}, {"gate": [(0, 0), (1, 1)]})
        client.set_places("door", till, {})
        stroll(client, [120] * 10, DATE + 1)
        assert client.places().places.zones["door"]["right"] == [(0.6, 0), (1, 0), (1, 1), (0.6, 1)]
        assert [visit.first - DATE for visit in client.visits() if visit.zone == "till"] == [1]
    server.stop()
    with Client(serve().address, timeout=PATIENT) as client:
        assert client.places().places == Places({"door": till})


def test_a_zone_from_a_larger_picture_is_named_in_the_log(serve, caplog):
    places = Places({"door": {"far": [(900, 0), (1900, 0), (1900, 1000)]}})
    with Client(serve(places=places).address, timeout=PATIENT) as client:
        stroll(client, [120] * 3)
    assert caplog.text.count("'far' reaches outside the 640x200 picture of camera 'door'") == 1


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("[zones.door]\ntill = [[0, 0], [1, 1]]", "length >= 3"),
        ("[zones.door]\ntill = [[0, 0], [1, 1], [2, 2]]", "'till' of camera 'door' has no area"),
        ("[lines.door]\ngate = [[5, 5], [5, 5]]", "'gate' of camera 'door' has no length"),
        ("[lines.door]\ngate = [[-1, 5], [5, 5]]", ">= 0"),
        ("[zones]\ntill = [[0, 0], [1, 0], [1, 1]]", "Expected `object`"),
    ],
)
def test_a_shape_that_cannot_be_is_refused(tmp_path, table, cause):
    (tmp_path / "site.toml").write_text(table)
    with pytest.raises(InputError, match=cause):
        read_places(tmp_path / "site.toml")
