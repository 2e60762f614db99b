"""Galleries as each release saved them. They must always open: add a file for a new format, and change none."""

import gzip
from pathlib import Path

import pytest

from streamreid import Client
from streamreid.service.store import FILE_NAME
from tests.service.support import PATIENT, walk


@pytest.mark.parametrize("version", [1, 2, 3])
def test_each_format_opens_whole_and_its_people_are_known(serve, tmp_path, version):
    (tmp_path / "state").mkdir()
    saved = Path(__file__).with_name(f"gallery-format-{version}.sqlite.gz").read_bytes()
    (tmp_path / "state" / FILE_NAME).write_bytes(gzip.decompress(saved))
    server = serve()
    with Client(server.address, timeout=PATIENT) as client:
        enrolled, seen = client.people()
        assert (enrolled.identity, enrolled.name, seen.identity, seen.name) == (1, "Enrolled", 2, "Seen")
        assert [stay.camera for stay in seen.sightings] == ["door"]
        portraits = [picture.camera for identity in (1, 2) for picture in server.local.thumbnails(identity)]
        assert portraits == (["", "door"] if version >= 3 else [])
        assert [decision.name for decision in walk(client, [2, 1, 3])] == ["Seen", "Enrolled", None]
