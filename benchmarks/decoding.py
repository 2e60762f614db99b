"""What `replay` and `feed` add to the cost of decoding a video, in CPU time. It needs ffmpeg on PATH.

python -m benchmarks.decoding VIDEO TRACKS

Decoding is reading every frame as BGR, at the same pace. Start-up is left out, and so is the service for `feed`.
"""

import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from benchmarks.camera_rig import free_port
from benchmarks.service_rig import Service
from streamreid import Engine
from streamreid.cameras.feed.camera import CameraFeed
from streamreid.cameras.feed.live import connect
from streamreid.cameras.feed.settings import CameraSettings
from streamreid.cameras.video import open_video
from streamreid.replay.recording import load_recording
from streamreid.replay.run import run_replay


def cpu_seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def decode(location: str, paced: bool = False, convert: bool = True) -> None:
    video = connect("baseline", lambda: open_video(location), threading.Event())
    assert video
    due = time.monotonic()
    with closing(video):
        while video.grab():
            if convert:
                video.retrieve()
            due += paced / video.fps
            time.sleep(max(0, due - time.monotonic()))


@contextmanager
def streamed(video: str) -> Iterator[str]:
    """The video's own packets as a live stream on loopback."""
    url = f"tcp://127.0.0.1:{free_port()}"
    command = ["ffmpeg", "-loglevel", "quiet", "-re", "-i", video, "-c", "copy", "-f", "mpegts", f"{url}?listen"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as server:
        time.sleep(1)
        yield url
        server.kill()


def feed(location: str, tracks: Path) -> float:
    rows = len(tracks.read_text().splitlines())
    stop, decided = threading.Event(), []

    def count(result) -> None:
        decided.extend(result.decisions)
        if len(decided) == rows:
            stop.set()

    with tempfile.TemporaryDirectory() as state, Service(Path(state)) as service:
        camera = CameraFeed("camera", CameraSettings(location, str(tracks)), service.address, sinks=[count])
        seconds = cpu_seconds(lambda: camera.run(stop))
    if left := rows - sum(decision is not None for decision in decided):
        print(f"{left} of {rows} rows got no decision, so the next figure is too low")
    return seconds


def main(video: str, tracks: Path) -> None:
    recording = load_recording("camera", video, tracks)

    def report(name: str, seconds: float, decoding: float) -> None:
        own, base = (1000 * value / len(recording.times) for value in (seconds, decoding))
        print(f"{name:<22}{own:6.2f} ms a frame against {base:6.2f} ms: {own / base - 1:+.0%}", flush=True)

    def replay() -> float:
        engine = Engine()
        engine.warm_up()
        return cpu_seconds(lambda: run_replay(engine, [load_recording("camera", video, tracks)]))

    print(f"{recording.size[0]}x{recording.size[1]}, {len(recording.times)} frames")
    ways = (
        replay,
        lambda: cpu_seconds(lambda: decode(video)),
        lambda: cpu_seconds(lambda: decode(video, convert=False)),
    )
    replayed, decoded, grabbed = map(min, zip(*([way() for way in ways] for _ in range(3)), strict=True))
    report("replay", replayed, decoded)
    report("  against no BGR", replayed, grabbed)
    report("feed, a file", feed(video, tracks), cpu_seconds(lambda: decode(video, paced=True)))
    with streamed(video) as url:
        live = feed(url, tracks)
    with streamed(video) as url:
        report("feed, a live stream", live, cpu_seconds(lambda: decode(url)))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
