import numpy as np

from streamreid.demo.figures import draw_person, person_picture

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


def show(client, people, camera="door", start=0.0, first_track=1):
    """These people walk on the spot for six seconds. Returns their identities."""
    boxes = [(20 + 100 * place, 20, 80 + 100 * place, 164) for place in range(len(people))]
    tracks = range(first_track, first_track + len(people))
    for index in range(60):
        frame = np.full((184, 100 * len(people), 3), 150, np.uint8)
        for person, box in zip(people, boxes, strict=True):
            draw_person(frame, box, person, index / 11)
        decisions = client.update(camera, frame, boxes, tracks, start + index / 10)
    return [decision.identity for decision in decisions]


def enroll(client, *names):
    return [client.enroll(name, person_picture(person)) for person, name in enumerate(names)]
