import time

import numpy as np

from streamreid.synthetic.figures import draw_person, person_picture

NOON = (time.time() // 86_400 - 2) * 86_400 + 43_200  # in UTC, two days ago: well within the log's retention
TOKEN = "correct-horse-battery"
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
ODD_TEXTS = (
    "<img src=x onerror=\"document.title='changed'\">",
    "</bdi><script>document.title='changed'</script>",
    "\"'&amp; ${1+1} {{7*7}} %s ../..",
    "__proto__",
    "\u202eright to left",
    "山田 太郎 🙂",
    "W" * 200,
)


def show(client, people, camera="door", start=0.0, first_track=1, frames=60):
    """These people walk on the spot, at ten frames a second. Returns their identities."""
    boxes = [(20 + 100 * place, 20, 80 + 100 * place, 164) for place in range(len(people))]
    tracks = range(first_track, first_track + len(people))
    for index in range(frames):
        frame = np.full((184, 100 * len(people), 3), 150, np.uint8)
        for person, box in zip(people, boxes, strict=True):
            draw_person(frame, box, person, index / 11)
        decisions = client.update(camera, frame, boxes, tracks, start + index / 10)
    return [decision.identity for decision in decisions]


def enroll(client, *names):
    return [client.enroll(name, person_picture(person)) for person, name in enumerate(names)]


def pass_by(client, person, camera, start, frames=30):
    """One whole visit. Returns its identity."""
    (identity,) = show(client, [person], camera, start, int(start), frames)
    client.end_camera(camera)
    return identity


def one_person(client, *passes):
    """Visits as `pass_by` takes them, all merged into one identity whatever the engine made of them."""
    for each in passes:
        pass_by(client, *each)
    return join(client, *{camera for _, camera, _ in passes})


def join(client, *cameras):
    """Merge everyone who visited these cameras."""
    while len(numbers := sorted({visit.identity for visit in client.visits(cameras=cameras)})) > 1:
        client.merge(numbers[-1], numbers[0])
    return numbers[0]
