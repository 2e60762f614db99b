"""Models by name. Every download here is from a server on loopback."""

import hashlib
import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from typer.testing import CliRunner

from streamreid import InputError, StreamReidError, models
from streamreid.cli.main import build
from streamreid.crops import fit
from streamreid.features.describer import Describer
from streamreid.pictures import decode_picture
from tests.identity.test_model import needs_openvino

GRAPH, WEIGHTS = b"<net/>" * 100, bytes(range(256)) * 1000


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        body = self.server.files.get(self.path)
        if body is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(body) + self.server.withheld))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("STREAMREID_MODELS", str(tmp_path / "models"))
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(models, "MODELS", {})
    return tmp_path / "models"


@pytest.fixture
def publisher(folder):
    """Publishes the network `pair`, of two files, and the detector `single`. No other name is known."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.files = {"/pair.xml": GRAPH, "/pair.bin": WEIGHTS, "/single.onnx": WEIGHTS}
        server.asked, server.withheld, server.address = [], 0, f"http://127.0.0.1:{server.server_port}"
        *pair, single = (
            models.File(server.address + path, len(body), f"sha384:{hashlib.sha384(body).hexdigest()}")
            for path, body in server.files.items()
        )
        models.MODELS["pair"] = models.Model(models.NETWORK, tuple(pair), 1.5)
        models.MODELS["single"] = models.Model(models.DETECTOR, (single,), None)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def command(*arguments):
    return CliRunner().invoke(build(), ["models", *arguments], catch_exceptions=False).stdout


def test_a_model_is_downloaded_once_with_a_progress_bar(publisher, folder, capsys, caplog):
    assert models.network_file("pair") == models.network_file("pair") == folder / "pair.xml"
    assert {file.name: file.read_bytes() for file in folder.iterdir()} == {"pair.xml": GRAPH, "pair.bin": WEIGHTS}
    assert publisher.asked == ["/pair.xml", "/pair.bin"]
    assert (folder / "pair.bin").stat().st_mode & 0o777 == 0o644
    assert "downloading pair.bin: 100%" in capsys.readouterr().err
    assert not caplog.messages


@pytest.mark.parametrize("fault", ["checksum", "404", "IncompleteRead", "refused"])
def test_a_failed_download_names_the_address_and_the_folder_and_leaves_nothing(publisher, folder, fault):
    if fault == "checksum":
        publisher.files["/pair.bin"] = WEIGHTS[::-1]
    elif fault == "404":
        del publisher.files["/pair.bin"]
    elif fault == "IncompleteRead":
        publisher.withheld = 1
    else:
        publisher.shutdown()
        publisher.server_close()
    with pytest.raises(StreamReidError, match=fault) as refusal:
        models.network_file("pair")
    assert f"from {publisher.address}/pair." in str(refusal.value)
    assert f"into {folder}:" in str(refusal.value)
    assert list(folder.iterdir()) == []


def test_a_folder_that_cannot_be_made_is_named(publisher, folder):
    folder.write_text("a file")
    with pytest.raises(StreamReidError, match=f"into {folder}:"):
        models.fetch("single")


def test_a_users_own_copy_is_used_with_one_warning_and_never_replaced(publisher, folder, caplog):
    folder.mkdir()
    (own := folder / "single.onnx").write_bytes(b"another export")
    assert models.detector_file("single") == models.detector_file("single") == own
    assert "your own copy" in command("single")
    assert (own.read_bytes(), publisher.asked) == (b"another export", [])
    assert caplog.messages == [f"warning: using {own} as single, though the checksum is not the published one"]


def test_the_command_lists_without_downloading_and_fetches_what_is_named(publisher, folder):
    assert "pair --model Apache-2.0 0.3 MB 1.5 ms a crop not fetched" in " ".join(command().split())
    assert not publisher.asked and not folder.exists()
    assert str(folder) in command("single")
    assert {row["name"]: row["state"] for row in json.loads(command("--json"))} == {
        "pair": "not fetched",
        "single": "fetched",
    }
    with pytest.raises(InputError, match="'pear' is not one of the models pair, single"):
        command("pear")


def test_names_are_told_from_paths_and_from_each_other(publisher, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pair").touch()
    assert [models.absolute(each) for each in ("pair", "motion", "./pair")] == ["pair", "motion", f"{tmp_path}/pair"]
    assert models.network_file("./pair").samefile(tmp_path / "pair")
    assert models.detector_file("motion") is models.detector_file(None) is None
    for wrong in ("single", "motion", "pear"):
        with pytest.raises(InputError, match=r"not a re-identification network: give a file, or one of pair$"):
            models.network_file(wrong)
    with pytest.raises(InputError, match=r"not a detector: give a file, or one of single, motion$"):
        models.detector_file("pair")
    assert not publisher.asked


@needs_openvino
@pytest.mark.parametrize("name", ["omz-0277", "omz-0288"])
def test_intels_files_have_the_pinned_checksums_and_tell_people_apart(shared_data, monkeypatch, name):
    monkeypatch.setenv("STREAMREID_MODELS", str(shared_data / "models"))
    assert (model := models.MODELS[name]).state() == "fetched"
    assert [file.path.stat().st_size for file in model.files] == [file.size for file in model.files]
    describer = Describer(model=name)
    assert describer.heavy == (name == "omz-0277")
    crops = np.array(two_views_of_people(shared_data, 20, describer.size))
    vectors = describer.describe(crops).vectors[:, -describer.parts[-1] :]
    assert ((vectors[::2] @ vectors[1::2].T).argmax(axis=1) == np.arange(20)).mean() >= 0.8


def two_views_of_people(shared_data, count, size):
    with zipfile.ZipFile(shared_data / "crops" / "viper.zip") as archive:
        names = sorted(name for name in archive.namelist() if not name.endswith("/"))[: 2 * count]
        return [fit(decode_picture(archive.read(name), name), size) for name in names]
