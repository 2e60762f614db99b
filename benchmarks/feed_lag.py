"""Lag from capture to decision, minute by minute, over a real RTSP stream. It needs mediamtx and ffmpeg on PATH.

python -m benchmarks.feed_lag [MINUTES]

Each frame carries its number in its pixels, so the lag includes encoding, the RTSP server, decoding, the built-in
tracker and the service.
"""

import sys
import tempfile
import threading
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.camera_rig import RtspCamera
from streamreid.feed.camera import CameraFeed
from streamreid.feed.results import Result
from streamreid.feed.settings import CameraSettings
from streamreid.service.process import ServiceProcess
from streamreid.synthetic.crossing import number_of


def main(minutes: int) -> None:
    lags: dict[int, list[float]] = defaultdict(list)
    stop = threading.Event()

    def note(result: Result) -> None:
        if result.frame and not any(decision and decision.stale for decision in result.decisions):
            now = time.time()
            if (minute := int((now - camera.captured[0]) // 60)) >= minutes:
                stop.set()
            lags[minute].append(now - camera.captured[number_of(result.frame.image)])

    with (
        tempfile.TemporaryDirectory() as name,
        ServiceProcess(Path(name) / "state") as service,
        RtspCamera(Path(name)) as camera,
    ):
        CameraFeed("door", CameraSettings(camera.url), service.address, sinks=[note]).run(stop)
    print("minute  frames  median ms  p99 ms")
    for minute in range(minutes):
        median, p99 = 1000 * np.percentile(lags[minute], [50, 99])
        print(f"{minute + 1:6}  {len(lags[minute]):6}  {median:9.1f}  {p99:6.1f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10)
