"""Has Home Assistant's own code take our discovery messages and run the automations of docs/home-assistant.md.

    python -m benchmarks.home_assistant PYTHON

PYTHON is an interpreter that has the packages homeassistant, paho-mqtt and aiohasupervisor.
Everything stays on loopback.
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from benchmarks.mosquitto import Mosquitto
from streamreid import Client
from streamreid.service.process import ServiceProcess
from streamreid.synthetic.cards import line_up

_PAGE = Path(__file__).parents[1] / "docs" / "home-assistant.md"
_ODD = "Zoë / #1 {{ 1 + 1 }}"


@contextmanager
def home_assistant(python: str, folder: Path, port: int):
    """Gives a function that waits until entities have some states, None for none, and returns all that it holds."""
    command = [python, Path(__file__).with_name("home_assistant_core.py"), folder, str(port)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def expect(what: str, states: dict[str, str | None], meanwhile=lambda: time.sleep(0.2)) -> dict:
            deadline = time.monotonic() + 90
            while True:
                print(file=process.stdin, flush=True)
                held = json.loads(process.stdout.readline())
                if all(held["states"].get(entity) == state for entity, state in states.items()):
                    print(f"ok: {what}")
                    return held
                assert time.monotonic() < deadline, f"{what}: {held}"
                meanwhile()

        yield expect


def main(python: str, folder: Path, stack: ExitStack) -> None:
    broker = Mosquitto(folder).start()
    stack.callback(broker.kill)
    (folder / "automations.yaml").write_text(re.search(r"```yaml\n(.*?)```", _PAGE.read_text(), re.DOTALL)[1])
    (folder / "configuration.yaml").write_text("automation: !include automations.yaml")
    zone = "[zones.door]\nporch = [[0, 0], [0.33, 0], [0.33, 1], [0, 1]]"
    (folder / "site.toml").write_text(f"[mqtt]\nport = {broker.port}\n{zone}")
    service = stack.enter_context(ServiceProcess(folder / "state", "--config", folder / "site.toml"))
    client = stack.enter_context(Client(service.address, timeout=30))
    frame, boxes = line_up([1, 2, 3])
    alice, camera = "binary_sensor.streamreid_alice", "sensor.streamreid_alice_last_camera"
    problem, odd = "binary_sensor.streamreid_door_problem", "binary_sensor.streamreid_zoe_1_1_1"

    def show() -> None:
        client.update("door", frame, boxes, [1, 2, 3])
        time.sleep(0.1)

    with home_assistant(python, folder, broker.port) as expect:
        expect("the device is discovered", {"sensor.streamreid_visitors_today": "0"})
        show()
        numbers = [client.enroll_track("door", track, name) for track, name in ((1, "Alice"), (2, _ODD))]
        counts = {"door_people": "3", "door_porch_people": "1", "visitors_today": "3"}
        states = {f"sensor.streamreid_{entity}": count for entity, count in counts.items()}
        held = expect("people are in view", states | {alice: "on", odd: "on", camera: "door", problem: "off"}, show)
        assert sorted(held["notes"]) == ["Alice is at the door.", "Someone new is in view of door."], held["notes"]
        print("ok: each automation ran once")
        broker.restart()
        gone = {alice: "off", camera: "door", problem: "on", "sensor.streamreid_door_people": "0"}
        expect("the camera dies while the broker restarts", gone)
    with home_assistant(python, folder, broker.port) as expect:
        expect("Home Assistant restarts", gone)
        service.stop()
        expect("the service stops", {alice: "unavailable"})
        service.start()
        expect("the service is back", {alice: "off", camera: "door"})
        client.forget(numbers[1])
        client.rename(numbers[0], "Bea")
        expect("one is forgotten and one renamed", {alice: None, odd: None, "binary_sensor.streamreid_bea": "off"})
    print(f"Home Assistant {held['version']}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as resources:
        main(sys.argv[1], Path(scratch), resources)
