"""The service expires people by its own clock, whatever the cameras' clocks say."""

import re
import time

import pytest

from streamreid import Client, InputError, Settings
from streamreid.synthetic.cards import line_up
from tests.service.support import PATIENT, eventually, frame_message, raw, walk

NOON = 1_800_000_000.0


def visit(client, **options):
    identities = [decision.identity for decision in walk(client, [1, 2, 3], **options)]
    client.end_camera("door")
    return identities


def present(client):
    return [person.identity for person in client.people()]


@pytest.mark.parametrize("step", [7_200, 1e9, -7_200])
def test_a_step_in_a_cameras_clock_is_logged_and_erases_nobody(serve, caplog, step):
    server = serve()
    with Client(server.address, timeout=PATIENT) as client:
        before = visit(client, start=NOON)
        walk(client, [], start=NOON + 4, frames=1)
        assert not caplog.text
        returned = walk(client, [2], start=NOON + 4 + step, first_track=7, frames=2)
        assert returned[0].identity == before[1]
        walk(client, [], start=NOON + 5 + step)
    (seconds,) = re.findall(r"clock stepped: 'door' went ([\d,]+) s", caplog.text)
    assert int(seconds.replace(",", "")) == pytest.approx(abs(step), abs=PATIENT)
    server.stop()
    with Client(serve().address) as client:
        assert present(client) == before


@pytest.mark.parametrize("unit", [1, 1e3, 1e6, 1e9])
def test_a_clock_that_races_from_zero_erases_nobody(serve, caplog, unit):
    with Client(serve(Settings(max_age=100)).address, timeout=PATIENT) as client:
        before = visit(client)
        for index in range(200):
            client.update("yard", *line_up([]), [], index * (0.04 * unit if unit > 1 else 1))
        assert present(client) == before
    assert ("milliseconds" in caplog.text) == (unit > 1)


@pytest.mark.parametrize("frames_come", [True, False])
def test_people_expire_on_time_while_the_cameras_clock_stands_still(serve, frames_come):
    def gone():
        if frames_come:
            client.update("door", *line_up([]), [], NOON)
        return not client.people()

    with Client(serve(Settings(max_age=1.5)).address, timeout=PATIENT) as client:
        started = time.monotonic()
        assert None not in visit(client)
        eventually(gone)
        assert time.monotonic() - started >= 1.5


def test_the_next_recording_or_a_new_client_may_have_another_clock(server, client, caplog):
    visit(client, start=NOON)
    walk(client, [1])
    with Client(server.address, timeout=PATIENT) as restarted:
        walk(restarted, [1], start=NOON)
    assert not caplog.text


@pytest.mark.parametrize("unit", [1e3, 1e6, 1e9])
def test_a_time_that_cannot_be_seconds_is_refused(server, client, unit):
    with pytest.raises(InputError, match="milliseconds, microseconds or nanoseconds"):
        client.update("door", *line_up([1]), [1], NOON * unit)
    with raw(server.address) as peer:
        assert "milliseconds" in peer.ask(**frame_message(timestamp=NOON * unit))["message"]
    assert client.stats().cameras == []
