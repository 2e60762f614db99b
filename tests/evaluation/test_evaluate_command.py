import json

import cv2
import pytest

from streamreid.cli.results import as_text
from streamreid.synthetic.crop_set import write_people
from tests.commands import called


def evaluate(*arguments):
    return called("evaluate", *arguments)


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    return write_people(tmp_path_factory.mktemp("sets") / "a $^$ set", people=24, frames=3)


def test_cmc_with_json_and_a_plot(people, tmp_path):
    done = evaluate("cmc", people, "--json", "--gallery-size", 6, "--plot", tmp_path / "new" / "cmc.png")
    result = json.loads(done.stdout)
    assert result["rank1"] == result["cmc"][0] > 70
    assert (result["trials"], len(result["cmc"]), result["rank20"]) == (10, 6, 100)
    assert cv2.imread(str(tmp_path / "new" / "cmc.png")).std() > 0


def test_cmc_with_a_ranker_and_no_camera_labels(tmp_path):
    pytest.importorskip("sklearn")
    done = evaluate("cmc", write_people(tmp_path, cameras=0, frames=3), "--method", "uniform")
    assert ["rank1", "100.0"] in [line.split() for line in done.stdout.splitlines()]


def test_open_set(people, tmp_path):
    done = evaluate("open-set", people, "--json", "--plot", tmp_path / "open.svg")
    assert json.loads(done.stdout)["ccr_at_eer"] > 50
    assert "<svg" in (tmp_path / "open.svg").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["cmc", "absent.zip", "--method", "liu"], "cannot read absent.zip"),
        (["cmc", "absent.zip", "--method", "magic"], "neither an extractor"),
        (["cmc", "absent.zip", "--plot", "curve.txt"], "cannot draw curve.txt"),
        (["paper", "smith", "absent.zip", "--out", "out"], "baeuml, liu"),
    ],
)
def test_bad_input_is_named(arguments, message):
    done = evaluate(*arguments)
    assert done.returncode == 1
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_results_become_tables_without_control_characters():
    text = as_text({"a\x1b[2J": {"table": {"one": {"x": 1.26, "curve": [1]}, "three": {"x": 30.0}}}})
    assert "\x1b" not in text
    assert text.splitlines()[1:] == ["          x", "one     1.3", "three  30.0"]
