"""Timing and reporting, shared by the benchmarks."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def real_data():
    folder = os.environ.get("TIRP_REAL_DATA")
    return Path(folder) if folder else sys.exit("Set TIRP_REAL_DATA to the folder of real data sets.")


def sample_folder():
    """The folder named on the command line, or else the authors' sample."""
    return Path(sys.argv[1]) if sys.argv[1:] else real_data() / "authors-sample"


def timed(work, repeats=1):
    """The median wall-clock seconds of `work()`."""
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - began)
    return statistics.median(seconds)


def python(*arguments):
    """The seconds and peak megabytes of a whole Python process."""
    with tempfile.TemporaryFile() as output:
        began = time.perf_counter()
        process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        if status:
            output.seek(0)
            sys.exit(output.read().decode())
    return seconds, usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024)


def command(*arguments):
    """The seconds and peak megabytes of a whole `tirp` command."""
    return python("-m", "tirp_core.cli", *arguments)


def report(name, seconds, target=None, peak_mb=None):
    """Print one row of a Markdown table."""

    def shown(value):
        return f"{value * 1000:.3g} ms" if value < 1 else f"{value:.3g} s"

    goal = "" if target is None else shown(target) + (" (missed)" if seconds > target else "")
    print(f"| {name} | {shown(seconds)} | {goal} | {f'{peak_mb:,.0f} MB' if peak_mb else ''} |", flush=True)
