import itertools
from contextlib import closing

import cv2
import numpy as np
import pytest

from streamreid import Engine, crops
from streamreid.bench.clip import load_clip
from streamreid.bench.gallery import fill_gallery
from streamreid.cameras.recording import load_recording
from streamreid.errors import InputError
from streamreid.service.store import Store
from streamreid.settings import Settings
from streamreid.synthetic.figures import person_picture


@pytest.mark.parametrize("count", [3, 400])
def test_a_filled_gallery_restores_with_unnamed_people_who_can_be_found(tmp_path, count):
    fill_gallery(tmp_path, count, Settings(), None)
    engine = Engine()
    with closing(Store(tmp_path)) as store:
        engine.saved.restore(*store.read())
    assert len(engine.people) == count
    assert all(person.name is None and person.samples for person in engine.people.all())
    if count > 3:
        samples = engine.describer.describe(person_picture(7, engine.describer.size)[None], engine.people.tone)
        best, second = engine.people.search(samples, 2)
        assert best.confidence > second.confidence
        assert not best.person.sightings


def test_a_clip_gives_the_videos_own_pixels_and_new_ids_on_each_round(tmp_path):
    pictures = np.random.default_rng(0).integers(0, 256, (4, 90, 120, 3), np.uint8)
    (tmp_path / "video").mkdir()
    for index, picture in enumerate(pictures):
        cv2.imwrite(str(tmp_path / "video" / f"{index}.png"), picture)
    tracks = tmp_path / "tracks.txt"
    tracks.write_text("2,5,10.6,20.4,30,50,1\n2,6,-8,30,40,70,1\n4,5,14,20,30,50,1\n")
    camera = load_clip(load_recording("a", str(tmp_path / "video"), tracks, fps=10)).camera(0)
    seen, engine = [], Engine()
    for index in itertools.islice(itertools.cycle((1, 2, 3)), 6):
        frame, boxes, track_ids = camera.shoot()
        regions = engine.plan("a", (120, 90), boxes, track_ids, 0).regions
        assert len(regions) == len(boxes)
        assert np.array_equal(crops.cut(frame, regions, (32, 64)), crops.cut(pictures[index], regions, (32, 64)))
        seen.append(track_ids)
    assert [len(track_ids) for track_ids in seen] == [2, 0, 1] * 2
    assert seen[0][0] == seen[2][0] != seen[3][0]

    tracks.write_text("")
    with pytest.raises(InputError, match="nothing to measure"):
        load_clip(load_recording("a", str(tmp_path / "video"), tracks, fps=10))
