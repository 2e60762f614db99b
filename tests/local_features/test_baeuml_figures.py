import json

import cv2

from streamreid_plugins.local_features.detectors import DETECTORS
from streamreid_plugins.local_features.gloh_basis import dead_leaves
from tests.commands import called


def test_the_command_draws_three_figures(tmp_path):
    data, out = tmp_path / "patterned", tmp_path / "out"
    data.mkdir()
    for person in range(8):
        clothes = dead_leaves(200 + person, 140)
        for shift in range(4):
            cv2.imwrite(str(data / f"{person}_c{shift % 2}_{shift}.png"), clothes[shift : shift + 128, :64])
    result = json.loads(called("evaluate", "paper", "baeuml", data, "--out", out, "--json").stdout)["patterned"]
    assert list(result["figure 4, detectors"]) == list(DETECTORS)
    rows = [row for title, table in result.items() if title.startswith("figure") for row in table.values()]
    assert len(rows) == 15
    del rows[-1]  # the colour histogram, which has little to go on in grey patterns
    assert min(row["track"] for row in rows) > 90
    assert all(cv2.imread(str(out / f"patterned-figure{number}.png")) is not None for number in (3, 4, 5))
