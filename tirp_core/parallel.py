"""Compiled kernels and the thread pool that runs them."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numba

from tirp_core.progress import Progress, silent

Task = TypeVar("Task")
Result = TypeVar("Result")

# Each worker holds its own buffers, so more of them would cost more memory than they save time.
WORKERS = min(numba.config.NUMBA_NUM_THREADS, os.cpu_count() or 1, 8)

# Numba's own `parallel=True` aborts the process when two visitors' threads enter it at once.
kernel: Callable[..., Any] = numba.njit(nogil=True, cache=True, error_model="numpy")


def in_threads(
    work: Callable[[Task], Result], tasks: Iterable[Task], progress: Progress = silent, stage: str = ""
) -> list[Result]:
    """`work` applied to each task on all cores, with the results in the tasks' order."""
    tasks = list(tasks)
    if len(tasks) == 1:
        return [work(tasks[0])]
    results: list[Result] = []
    progress(stage, 0.0)
    with ThreadPoolExecutor(WORKERS) as pool:
        try:
            for result in pool.map(work, tasks):
                results.append(result)
                progress(stage, len(results) / len(tasks))
        finally:
            pool.shutdown(cancel_futures=True)
    return results
