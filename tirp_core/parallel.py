"""Compiled kernels and the thread pool that runs them."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import numba

from tirp_core.progress import Progress, silent

# Each worker holds its own buffers, so more of them would cost more memory than they save time.
WORKERS = min(numba.config.NUMBA_NUM_THREADS, 8)  # type: ignore[attr-defined]


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile for `in_threads`. Numba's own `parallel=True` aborts when two visitors enter it at once."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    # Numba finds no cache folder if neither the install nor the user's own is writable.
    with suppress(RuntimeError):
        compiled.enable_caching()
    return compiled


def in_threads[Task, Result](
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
