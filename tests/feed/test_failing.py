"""A feed whose rows got no decisions ends with an error."""

import signal

import pytest

from streamreid.service.process import ServiceProcess
from streamreid.synthetic.crossing import mot_rows
from tests.feed.support import FRAMES


@pytest.mark.parametrize("answered", [12, FRAMES - 2])
def test_it_fails_if_the_service_has_died_for_good(feed, door, tmp_path, answered):
    with ServiceProcess(tmp_path) as service:
        arguments = ("--camera", "a", "--video", door[0], "--tracks", "-", "--output", "mot", "--fps", 100)
        run = feed(*arguments, address=service.address)
        run.write(rows := "".join(map(mot_rows, range(answered))))
        run.until(lambda: len(run.lines) == rows.count("\n"))
        service.stop(signal.SIGKILL)
        run.write("".join(map(mot_rows, range(answered, FRAMES)[:9])))
        assert run.finish() == 1
    assert "stopped answering" in run.log


def test_it_fails_if_most_rows_got_no_decision(feed, door):
    run = feed("--camera", "twice", "--video", door[0], "--tracks", "-", "--fps", 100)
    run.write(mot_rows(10) + 2 * mot_rows(11))
    assert run.finish() == 1
    assert "most rows got no decision" in run.log
