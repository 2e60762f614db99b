"""What outputs cost the frames, and how soon alerts get through `serve` to MQTT and to a webhook.

    python -m benchmarks.alert_speed [SECONDS]

Each load runs in real time with no outputs, with working ones, and with a frozen broker and an endpoint that never
answers. The cameras, the listener and the endpoint share this process, so the round trip includes their pauses; the
service's own latency, of its last 2,000 frames, does not.
"""

import json
import signal
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from benchmarks.mosquitto import Listener, Mosquitto
from benchmarks.service_rig import report
from benchmarks.webhook_sink import Sink
from streamreid import Client
from streamreid.service.process import ServiceProcess
from streamreid.synthetic.crowd import changing_line_up

_FPS = 10
_LOADS = {"1 camera, 2 people": (1, 2, 50), "16 cameras, 10 people each": (16, 10, 30)}  # the last is frames a stay


def play(client: Client, cameras: int, people: int, stay: int, seconds: float) -> tuple[list[float], dict]:
    """The frames' round trips, and by camera and identity the times at which tracks were first confirmed."""
    crowds = [changing_line_up(camera, people, stay, regulars=5_000) for camera in range(cameras)]
    trips, confirmed, known, started = [], defaultdict(list), set(), time.monotonic()
    for turn in range(int(seconds * _FPS) * cameras):
        time.sleep(max(0.0, started + turn / _FPS / cameras - time.monotonic()))
        camera, frame = f"camera{turn % cameras}", crowds[turn % cameras].shoot()
        sent = time.monotonic()
        decisions = client.update(camera, *frame, time.time())
        trips.append(time.monotonic() - sent)
        for each in decisions:
            if each.status == "confirmed" and (key := (camera, each.track_id, each.identity)) not in known:
                known.add(key)
                confirmed[camera, each.identity].append(time.time())
    return trips, confirmed


def delays(output: str, received: list[tuple[dict, float]], confirmed: dict) -> dict[str, float]:
    waits = [
        when - max(earlier)
        for alert, when in received
        if alert["kind"] == "arrived" and alert["status"] == "confirmed"
        if (earlier := [each for each in confirmed[alert["camera"], alert["identity"]] if each < when])
    ]
    figures = np.percentile(waits or [np.nan], [50, 99, 100]) * 1000
    names = (f"{output}: confirmation to arrival, {name} ms" for name in ("p50", "p99", "max"))
    return {f"{output}: alerts received": len(received), **dict(zip(names, figures, strict=True))}


def run(folder: Path, outputs: str, load: tuple[int, int, int], seconds: float) -> dict[str, float]:
    with ExitStack() as stack:
        broker = Mosquitto(folder).start()
        stack.callback(broker.kill)
        listener = stack.enter_context(Listener(broker.port, "streamreid/events"))
        sink = stack.enter_context(Sink(None if outputs == "stuck" else 204))
        tables = f"[mqtt]\nport = {broker.port}\n[[webhooks]]\nurl = '{sink.url}'\nsecret = 'a secret'"
        (folder / "site.toml").write_text("" if outputs == "no" else tables)
        service = stack.enter_context(ServiceProcess(folder / "state", "--config", folder / "site.toml"))
        client = stack.enter_context(Client(service.address, timeout=5))
        time.sleep(1)
        if outputs == "stuck":
            broker.process.send_signal(signal.SIGSTOP)
        before = client.stats()
        trips, confirmed = play(client, *load, seconds)
        stats = client.stats()
        busy = (stats.cpu_seconds - before.cpu_seconds) / (stats.uptime - before.uptime)
        stopping = time.monotonic()
        service.stop()
        figures = {
            "round trip, p50 ms": 1000 * np.median(trips),
            "round trip, p99 ms": 1000 * np.percentile(trips, 99),
            "in the service, p50 ms": 1000 * stats.latency_p50,
            "in the service, p99 ms": 1000 * stats.latency_p99,
            "the service's CPU, % of a core": 100 * busy,
            "alerts dropped": sum(link.dropped for link in stats.links),
            "stopping, s": time.monotonic() - stopping,
        }
        if outputs == "working":
            figures |= delays("MQTT", [(json.loads(body), when) for _, body, when in listener.messages], confirmed)
            figures |= delays("webhook", [(post.alert, post.time) for post in sink.posts], confirmed)
        return figures


def main(seconds: float) -> None:
    for name, load in _LOADS.items():
        for outputs in ("no", "working", "stuck"):
            print(f"\n{name}, {outputs} outputs")
            with tempfile.TemporaryDirectory() as folder:
                report(run(Path(folder), outputs, load, seconds))


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 30.0)
