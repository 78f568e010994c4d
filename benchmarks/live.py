"""`tirp watch` on a synthetic feed: its rate, its delay at a set pace, and its memory as the feed goes on.

python -m benchmarks.live [--rows 1000000] [--entities 2000] [--rate 2000]
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tirp_core import EventPredictor, Monitor, demo_cohort

TICKS_A_SECOND = 50


def synthetic_rows(rows: int, entities: int) -> Iterator[tuple[int, int, str, float]]:
    """Entities take turns. Each has two of the demonstration's variables measured at every step."""
    measured, random = demo_cohort().measurements.dropna(subset="value"), np.random.default_rng(0)
    names, values = measured["variable"].tolist(), measured["value"].tolist()
    for row, drawn in enumerate(random.integers(len(names), size=rows).tolist()):
        yield row % entities, row // (2 * entities), names[drawn], values[drawn]


def megabytes(process: subprocess.Popen) -> float:
    """Its resident memory, on Linux."""
    return int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[0]) / 1024


def watch(model: Path, rows: int, entities: int, rate: int | None) -> None:
    """Feed at this rate, or else as fast as the command reads."""
    command = [sys.executable, "-m", "tirp_core.cli", "watch", str(model)]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    assert process.stdin and process.stdout
    print("SeriesID,TimeStamp,VarID,VarVal\nready,0,Lactate,1", file=process.stdin, flush=True)
    process.stdout.readline()
    sent: dict[tuple[str, int], float] = {}
    delays, memory = [], []

    def listen() -> None:
        for line in process.stdout or ():
            forecast = json.loads(line)
            if when := sent.pop((forecast["SeriesID"], forecast["tc"]), None):
                delays.append(time.perf_counter() - when)

    listener = threading.Thread(target=listen)
    listener.start()
    began = time.perf_counter()
    for row, (entity, step, name, value) in enumerate(synthetic_rows(rows, entities)):
        if rate and row % (rate // TICKS_A_SECOND) == 0:
            process.stdin.flush()
            time.sleep(max(began + row / rate - time.perf_counter(), 0))
        sent.setdefault((str(entity), step + 1), time.perf_counter())
        process.stdin.write(f"{entity},{step},{name},{value}\n")
        if (row + 1) % (rows // 5) == 0:
            memory.append(f"{megabytes(process):.0f}")
    process.stdin.close()
    listener.join()
    taken = time.perf_counter() - began
    process.wait()
    print(f"{rows:,} rows, {entities:,} entities, {'paced' if rate else 'unpaced'}: {rows / taken:,.0f}/s")
    print(f"  memory after each fifth: {', '.join(memory)} MB")
    if rate:
        print(
            "  delay: median {:.0f} ms, 99th percentile {:.0f} ms".format(
                *np.percentile(delays, [50, 99]) * 1000
            )
        )


def monitor(model: EventPredictor, updates: int = 10_500) -> None:
    followed, seconds = Monitor(model), []
    for _, step, name, value in synthetic_rows(updates, 1):
        began = time.process_time()
        followed.measure(name, step, value)
        followed.forecast(step + 1)
        seconds.append(time.process_time() - began)
    first, last = np.mean(seconds[100:600]) * 1000, np.mean(seconds[-500:]) * 1000
    print(f"One Monitor update and forecast: {first:.2f} ms at first, {last:.2f} ms after 10,000")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--entities", type=int, default=2_000)
    parser.add_argument("--rate", type=int, default=2_000, help="rows a second; 0 for no paced run")
    options = parser.parse_args()
    trained = EventPredictor(horizon=8).fit(demo_cohort())
    monitor(trained)
    with tempfile.TemporaryDirectory() as folder:
        trained.save(path := Path(folder, "model.tirp"))
        watch(path, options.rows, options.entities, None)
        if options.rate:
            watch(path, options.rows, options.entities, options.rate)
