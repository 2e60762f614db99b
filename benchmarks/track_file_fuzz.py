"""Reads mutated track files in every format, and reports crashes, the slowest file and memory.

python -m benchmarks.track_file_fuzz [COUNT]
"""

import random
import sys
import time

import psutil

from streamreid.tracks import mot_line
from tests.tracks.test_formats import PIECES, SEEDS, mutated, rows_despite_faults


def main(count: int) -> None:
    chance, process = random.Random(0), psutil.Process()
    slowest, rows, memory = 0.0, 0, []
    for number in range(count):
        pieces = [chance.choice(PIECES), chance.randbytes(2), chance.choice(SEEDS)[chance.randrange(99) :][:40]]
        pieces.append(chance.choice(PIECES)[:9] * chance.choice([1] * 99 + [20_000]))
        edits = [
            (chance.randrange(9999), chance.randrange(9), chance.choice(pieces)) for _ in range(chance.randrange(6))
        ]
        began = time.process_time()
        rows += len([mot_line(1, 1, row) for row in rows_despite_faults(mutated(chance.choice(SEEDS), edits))])
        slowest = max(slowest, time.process_time() - began)
        if number in (count // 4, count - 1):
            memory.append(process.memory_info().rss / 2**20)
    print(f"{count:,} files, {rows:,} rows, no crash; the slowest took {slowest:.2f} s of CPU")
    print(f"memory: {memory[0]:.0f} MiB after a quarter, {memory[-1]:.0f} MiB at the end")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
