import os
import re
import signal
import subprocess
import sys

import cv2
import numpy as np
import pytest

from streamreid.decisions import Decision, Event
from streamreid.demo.picture import Album
from streamreid.demo.score import Score
from streamreid.service.client import FrameTiming
from streamreid.synthetic.scene import Shot
from tests.commands import called
from tests.service.support import eventually

DEMO = [sys.executable, "-m", "streamreid", "demo"]


def test_the_demo_recognises_people_and_leaves_only_its_picture(tmp_path):
    own = {"XDG_STATE_HOME": str(tmp_path / "state"), "STREAMREID_KEY": "the user's own key"}
    run = subprocess.run(DEMO, cwd=tmp_path, env=os.environ | own, capture_output=True, text=True, check=True)
    assert run.stdout.startswith("This scene is synthetic") and run.stderr == ""
    assert re.search(r"street track \d+: person \d+, known, confirmed", run.stdout)
    final, live, tracker = map(float, re.search(r"IDF1 +(\S+) final, (\S+) live;.* (\S+)\n", run.stdout).groups())
    assert min(final, live) > 80 and tracker < 35
    picture = tmp_path / "streamreid-demo" / "demo.png"
    assert sorted(tmp_path.rglob("*")) == [picture.parent, picture, picture.with_name("report.html")]
    assert re.search(r"Visitors: [1-9]\d*, of whom returning: [1-9]", run.stdout)
    assert cv2.imread(str(picture)).std() > 30


def test_an_unusable_folder_is_named_before_any_work(tmp_path):
    (tmp_path / "file").touch()
    run = called("demo", "--out", tmp_path / "file")
    assert (run.returncode, run.stdout) == (1, "") and "choose another --out" in run.stderr


def test_the_web_demo_runs_in_real_time_until_interrupted(tmp_path):
    pytest.importorskip("uvicorn")
    httpx = pytest.importorskip("httpx")
    with subprocess.Popen([*DEMO, "--web", "0", "--out", tmp_path], stdout=subprocess.PIPE, text=True) as process:
        try:
            url = next(line for line in process.stdout if line.startswith("console at ")).split()[-1]
            with httpx.Client(base_url=url, trust_env=False, timeout=30) as http:
                eventually(lambda: http.get("/api/people").json()["total"] >= 2)
                status = http.get("/api/status").json()
        finally:
            process.send_signal(signal.SIGINT)
        assert "IDF1" in process.stdout.read()
    assert process.returncode == 0 and (tmp_path / "demo.png").exists()
    assert [camera["camera"] for camera in status["cameras"]] == ["lobby", "street"]
    assert status["frames"] <= 30 * status["uptime"] + 2


def test_compiling_is_announced_once_and_only_when_it_happens(capsys):
    import numba
    from numba.core.event import install_listener

    from streamreid.demo.run import _CompileNotice

    double = numba.njit(lambda x: 2 * x)
    for expected in (1, 0):
        with install_listener("numba:compile", _CompileNotice()):
            double(1), double(1.0)
        assert capsys.readouterr().out.count("Compiling") == expected


def test_the_summary_and_picture_show_mistakes_and_revisions():
    score, album, image = Score(), Album(), np.zeros((540, 960, 3), np.uint8)
    # People 0 and 1 each pass twice. Person 0 comes back as 3, and person 1 is taken for person 0.
    for track, (person, identity) in enumerate([(0, 1), (1, 2), (0, 3), (1, 1)]):
        shot = Shot(("lobby", "street")[person], track, image, np.array([[9.0, 9, 50, 99]]), [track], [person])
        score.add(shot, [Decision(track, identity)], FrameTiming(total=0.002))
        album.add(shot, [Decision(track, identity)])
    assert "0 of 2 got" in score.summary() and "50.0 final, 50.0 live" in score.summary()
    score.revise([Event("merged", 4.0, identity=1, previous=3)])
    assert "1 of 2 got" in score.summary() and "75.0 final, 50.0 live" in score.summary()
    assert score.identities() == {0: 1, 1: 2, 2: 1, 3: 1}
    assert album.picture(score.identities()).shape[1] == 1376
