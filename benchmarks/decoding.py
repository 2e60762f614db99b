"""What video costs, as ratios of CPU time in one run on one thread. It needs ffmpeg on PATH, and takes three minutes.

python -m benchmarks.decoding VIDEO TRACKS [--detector NAME|FILE]

The video is streamed as it is, and as a camera would code it. The still scene is its first frame under sensor noise,
blurred and upside down so that the detector finds nobody. OpenCV reads the same live stream.
Start-up is left out, and so is the service for live cameras.
"""

import logging
import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import cv2
import typer

from benchmarks.camera_rig import free_port
from streamreid import Engine, models
from streamreid.cameras.recording import load_recording
from streamreid.cameras.video import open_video
from streamreid.feed.camera import CameraFeed
from streamreid.feed.settings import CameraSettings
from streamreid.replay.run import run_replay
from streamreid.service.process import ServiceProcess
from streamreid_plugins.detectors.yolo import YoloDetector

_CAMERA = "-c:v libx264 -preset veryfast -bf 0 -g 60 -sc_threshold 0 -b:v 4M -maxrate 4M -bufsize 4M -pix_fmt yuv420p"
_STILL = "-vf select=eq(n\\,0),vflip,gblur=sigma=6,loop=-1:1,noise=alls=6:allf=t -t 12"
_WHOLE, _QUIET = (0, 60), (4, 11)  # seconds of the stream; by 4 the buffer has filled and the detector has settled


def opencv(video: Path | str, then: Callable = lambda image: None, most: int = 10**9) -> float:
    """CPU seconds a frame."""
    capture, frames = cv2.VideoCapture(str(video), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1]), 0
    began = time.process_time()
    while frames < most and (image := capture.read()[1]) is not None:
        then(image)
        frames += 1
    return (time.process_time() - began) / frames


def coded(video: Path, options: str, target: Path) -> Path:
    subprocess.run(["ffmpeg", "-nostdin", "-loglevel", "error", "-i", video, *options.split(), target], check=True)
    return target


@contextmanager
def streamed(video: Path) -> Iterator[str]:
    """The video's own packets as a live stream on loopback."""
    url = f"tcp://127.0.0.1:{free_port()}"
    command = ["ffmpeg", "-loglevel", "quiet", "-re", "-i", video, "-c", "copy", "-f", "mpegts", f"{url}?listen"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as server:
        time.sleep(1)
        yield url
        server.kill()


@contextmanager
def piped(rows: bytes) -> Iterator[str]:
    """The path of a pipe that gives the rows and stays open."""
    source, sink = os.pipe()
    with open(source, "rb"), open(sink, "wb", buffering=0) as writer:
        threading.Thread(target=writer.write, args=(rows,), daemon=True).start()
        yield f"/dev/fd/{source}"


def live(video: Path, address: str, span: tuple[float, float], **settings: str) -> tuple[float, int]:
    """CPU seconds a frame in a `span` of the stream's seconds, and the most bytes that the buffer held."""
    with closing(open_video(str(video))) as source:
        first, frames = round(span[0] * source.fps), min(span[1] * source.fps, len(source.times()) - 10)
    stop, undecided, most, start = threading.Event(), [], 0, None

    def count(result) -> None:
        undecided.extend(decision for decision in result.decisions if decision is None or decision.stale)

    with streamed(video) as url:
        camera = CameraFeed("camera", CameraSettings(url, **settings), address, sinks=[count])
        (thread := threading.Thread(target=camera.run, args=(stop,))).start()
        while thread.is_alive() and not (camera.frames and camera.frames.count >= frames):
            if camera.frames and not start and camera.frames.count >= first:
                start = time.process_time(), camera.frames.count if first else 0
            most = max(most, camera.frames.nbytes if camera.frames else 0)
            time.sleep(0.25 if start else 0.01)
        seconds = (time.process_time() - start[0]) / (camera.frames.count - start[1])
        stop.set()
        thread.join()
    if undecided:
        print(f"{len(undecided)} rows got no decision, so the next figure is too low")
    return seconds, most


def report(name: str, seconds: float, yardstick: float, buffer: int | None = None) -> None:
    held = "" if buffer is None else f"{buffer / 1e6:.1f}"
    print(f"| {name} | {1e3 * seconds:.2f} | {1e3 * yardstick:.2f} | {seconds / yardstick:.2f} | {held} |", flush=True)


def main(video: Path, tracks: Path, detector: str = models.DEFAULT_DETECTOR) -> None:
    cv2.setNumThreads(1)
    logging.getLogger("streamreid").setLevel(logging.ERROR)
    weights = models.detector_file(detector)
    print("| | ms a frame | OpenCV's read, ms | Ratio | Buffer, MB |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name, ServiceProcess(Path(name, "state")) as service:
        feed, camera = partial(live, address=service.address), coded(video, _CAMERA, Path(name, "camera.mp4"))
        for coding, file in (("as it is", video), ("as a camera", camera)):
            with streamed(file) as url:
                read = opencv(url)
            for who, span, rows in (("nobody", _QUIET, b""), ("the crowd", _WHOLE, tracks.read_bytes())):
                with piped(rows) as pipe:
                    seconds, buffer = feed(file, span=span, tracks=pipe)
                report(f"Live, piped tracker, {who}; {coding}", seconds, read, buffer)
        (engine := Engine()).warm_up()
        began = time.process_time()
        run_replay(engine, [recording := load_recording("camera", str(video), tracks)])
        seconds = (time.process_time() - began) / len(recording.times)
        report("replay of the file, with the engine", seconds, opencv(video))
        still = coded(video, f"{_STILL} {_CAMERA}", Path(name, "still.mp4"))
        for scene, file in (("a still scene", still), ("the crowd", camera)):
            detect = YoloDetector(weights)
            with streamed(file) as url:
                every = opencv(url, detect, most=200)
            seconds, _ = feed(file, span=_QUIET, detector=str(weights))
            report(f"Live, our detector, {scene}; against read and detect", seconds, every)


if __name__ == "__main__":
    typer.run(main)
