"""Two cards that cross a frame again and again. Each frame shows its number, which proves what picture a row met."""

from pathlib import Path

import cv2
import numpy as np

from streamreid.synthetic.cards import HEIGHT, WIDTH, place_cards

FPS = 20
SIZE = (480, 320)
PASS = 50  # frames, of which the first ten are empty
_BITS = 20


def scene(number: int, people: tuple[int, int] = (1, 2)) -> tuple[np.ndarray, list[tuple[int, int, int, int, int]]]:
    """Two people who cross the frame again and again, and their (track id, left, top, width, height).

    The bottom edge spells the frame's number, for `number_of`.
    """
    crossing, step = divmod(number, PASS)
    placed, tracks = [], []
    for lane, person in enumerate(people if step >= 10 else ()):
        left, top = 9 * (step - 8 if lane else PASS + 1 - step), 12 + 150 * lane
        placed.append((person, left, top))
        tracks.append((2 * crossing + lane + 1, left, top, WIDTH, HEIGHT))
    image, _ = place_cards(SIZE, placed)
    image[-8:] = np.repeat([255 * (number >> bit & 1) for bit in range(_BITS)], SIZE[0] // _BITS)[:, None]
    return image, tracks


def number_of(image: np.ndarray) -> int:
    cell = image.shape[1] / _BITS
    return sum(int(image[-2, int((bit + 0.5) * cell), 1] > 127) << bit for bit in range(_BITS))


def mot_rows(number: int) -> str:
    return "".join(f"{number + 1},{','.join(map(str, track))},1,-1,-1,-1\n" for track in scene(number)[1])


def write_recording(folder: Path, frames: int, name: str = "door.mp4") -> tuple[Path, Path]:
    """A video of the scene, and its tracks."""
    video, tracks = folder / name, folder / "door.tracks.txt"
    writer = cv2.VideoWriter(str(video), cv2.VideoWriter.fourcc(*"mp4v"), FPS, SIZE)
    for number in range(frames):
        writer.write(scene(number)[0])
    writer.release()
    tracks.write_text("".join(map(mot_rows, range(frames))))
    return video, tracks
