"""A simulated day and a million tracks, as fast as a service with default settings takes them. Linux only.

python -m benchmarks.service_soak [HOURS]

It fails unless the log of visits counts as many visitors as there were people, within 5%.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from tqdm import trange

from benchmarks.service_rig import report
from streamreid import Client
from streamreid.service.process import ServiceProcess
from streamreid.service.store import FILE_NAME
from streamreid.service.subscriber import Subscriber
from streamreid.synthetic.crowd import changing_line_up

# Each camera sends a frame a second, in which half of its people are new: 12 tracks a second in all.
CAMERAS, PEOPLE, STAY = 2, 12, 2
_ERROR = "error of that count, %"


def run(folder: Path, hours: float) -> dict[str, float]:
    crowds = [changing_line_up(camera, PEOPLE, STAY) for camera in range(CAMERAS)]
    seconds = round(hours * 900) * 4
    wall, cpu = np.zeros((2, seconds, CAMERAS))
    memory, disk = np.zeros((2, min(400, seconds)))
    people, began = set[int](), time.time()
    with (
        ServiceProcess(folder) as service,
        Client(service.address, timeout=30) as client,
        Subscriber(service.address) as stuck,
    ):
        stuck.receive(10)
        cpu_clock = ~service.process.pid << 3 | 2  # what clock_getcpuclockid(3) returns
        for second in trange(seconds, disable=None):
            for camera, crowd in enumerate(crowds):
                shot = crowd.shoot()
                people.update(crowd.people)
                before = time.clock_gettime(cpu_clock)
                client.update(f"camera {camera}", *shot, began + second)
                assert client.timing, service.log()
                wall[second, camera], cpu[second, camera] = client.timing.total, time.clock_gettime(cpu_clock) - before
            if not memory[step := second * len(memory) // seconds]:
                memory[step], disk[step] = client.stats().memory, (folder / FILE_NAME).stat().st_size
        stats, highest = client.stats(), client.people(newest=1)[0].identity
        logged = client.report(began - 1, began + seconds + 1)
        assert service.stop() == 0 and not service.log(), service.log()
    figures: dict[str, float] = {
        "tracks": sum(crowd.tracks for crowd in crowds),
        "visits in the log": logged.visits,
        "people": len(people),
        "visitors in the log": logged.visitors,
        _ERROR: 100 * (logged.visitors / len(people) - 1),
        "numbers given": highest,
        "identities at the end": stats.identities,
        "frames or crops shed": stats.shed_frames + stats.shed_crops,
    }
    for name, values, share in (
        ("peak memory, MB", memory / 1e6, 100),
        ("peak file size, MB", disk / 1e6, 100),
        ("p99 latency, ms", wall * 1e3, 99),
        ("p99 of the service's CPU time, ms", cpu * 1e3, 99),  # which other work on the machine disturbs less
    ):
        for quarter, part in enumerate(np.split(values, 4), 1):
            figures[f"{name}: quarter {quarter}"] = float(np.percentile(part, share))
    return figures


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        report(figures := run(Path(scratch), float(sys.argv[1]) if sys.argv[1:] else 24))
    sys.exit(abs(figures[_ERROR]) > 5)
