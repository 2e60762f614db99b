import numpy as np

from streamreid.demo.figures import draw_person, person_picture

TOKEN = "correct-horse-battery"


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
